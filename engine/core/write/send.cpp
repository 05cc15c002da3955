#include "engine/core/write/send.hpp"

#include <fmt/format.h>

namespace recount::core {
namespace {

Outcome write_event(EngineImpl& impl, const SendRequest& request) {
  const Resource* resource = impl.find(request.target);
  // A resource of another kind cannot be the one that the handle refers to, so the send is `gone`.
  if (resource != nullptr && resource->machine != request.machine) resource = nullptr;
  if (auto outcome = check_preconditions(resource, request.options.expected_version))
    return std::move(*outcome);
  const std::optional<Generation> expected = request.options.expected_generation;
  if (expected && expected != resource->instance->generation) {
    return {.code = Outcome::conflict,
            .why = fmt::format("{} is at generation {}, not {}", to_string(resource->name),
                               resource->instance->generation, *expected)};
  }
  return impl.write_event({.type = RecordType::event,
                           .resource = request.target.incarnation,
                           .payload = request.payload},
                          *request.machine, request.event_index);
}

// Whether two sends with the same key are the same request.
//
// A retry may come from a later release of the host, so payloads are compared only if the event's
// version is the same. A retry may also have read the resource's version again, so the expected
// version may differ. The exception is a first send that was a conflict: treating a new expected
// version as a retry would return that conflict for as long as the key lives.
bool is_retry(const IdempotencyRecord& first, const IdempotencyRecord& second,
              const Tag& second_event, const Catalog& catalog) {
  const Catalog::Entry& first_event = catalog.at(first.event, Catalog::Category::event);
  return first.resource == second.resource && first_event.name == second_event.name &&
         (first_event.version != second_event.version ||
          first.payload_hash == second.payload_hash) &&
         (first.outcome != Outcome::conflict || first.expected == second.expected);
}

}  // namespace

std::optional<Outcome> check_preconditions(const Resource* resource,
                                           std::optional<Sequence> expected) {
  if (resource == nullptr) return Outcome{.code = Outcome::gone};
  if (!expected || *expected == resource->version) return std::nullopt;
  return Outcome{.code = Outcome::conflict,
                 .why = fmt::format("{} is at version {}, not {}", to_string(resource->name),
                                    number(resource->version), number(*expected))};
}

Outcome SendRequest::operator()(EngineImpl& impl) const {
  if (options.key.empty()) return write_event(impl, *this);
  IdempotencyRecord record{
      .key = std::string(options.key),
      // The incarnation of a creation that was rolled back may now be another resource's.
      .resource =
          impl.handle_epochs().was_rolled_back(target) ? Incarnation::none : target.incarnation,
      .payload_hash = journal::hash(payload),
      .expected =
          journal::hash(encode(std::pair(options.expected_version, options.expected_generation)))};
  if (const IdempotencyRecord* first =
          impl.state_store().idempotency_keys.find(options.key, impl.now())) {
    if (!is_retry(*first, record, machine->events[event_index].tag, impl.catalog())) {
      throw UsageError(fmt::format(
          "the key {:?} was used for another send{}; use a new key for this send", options.key,
          first->outcome == Outcome::conflict
              ? ", which expected another version or generation and was a conflict"
              : ""));
    }
    impl.count_repeat();
    return {.code = first->outcome, .why = first->why, .sequence = first->sequence};
  }
  Outcome outcome = write_event(impl, *this);
  record.event = impl.catalog().event(*machine, event_index);
  record.outcome = outcome.code;
  record.why = outcome.why;
  record.sequence = outcome.sequence;
  const std::string bytes = encode(record);
  impl.write({.type = RecordType::key, .payload = bytes}).check();
  return outcome;
}

}  // namespace recount::core
