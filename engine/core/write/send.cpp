#include "engine/core/write/send.hpp"

#include <fmt/format.h>

namespace recount::core {
namespace {

Outcome deliver(EngineImpl& live, const SendRequest& sending) {
  const Resource* likely = live.state_store().probe_cache(sending.to.incarnation);
  prefetch(likely);
  __builtin_prefetch(likely, 1);  // for its bookkeeping
  const Resource* resource = live.find(sending.to);
  if (resource != nullptr && resource->machine != sending.machine) resource = nullptr;
  if (auto outcome = check_preconditions(resource, sending.options.expected_version))
    return std::move(*outcome);
  const std::optional<Generation> expected = sending.options.expected_generation;
  if (expected && expected != resource->instance->generation) {
    return {.code = Outcome::conflict,
            .why = fmt::format("{} is at generation {}, not {}", to_string(resource->name),
                               resource->instance->generation, *expected)};
  }
  return live.write({.type = RecordType::event,
                     .resource = sending.to.incarnation,
                     .catalog_id = live.catalog().event(*sending.machine, sending.position),
                     .payload = sending.payload});
}

// A retry may come from a later release, with a newer version of the event, or may have read the
// resource's version again. But a conflict that is returned for good would trap such a sender.
bool is_retry(const IdempotencyRecord& first, const IdempotencyRecord& again,
              const Catalog& catalog) {
  const Catalog::Entry& was = catalog.at(first.event, Catalog::Category::event);
  const Catalog::Entry& is = catalog.at(again.event, Catalog::Category::event);
  return first.resource == again.resource && was.name == is.name &&
         (was.version != is.version || first.payload_hash == again.payload_hash) &&
         (first.outcome != Outcome::conflict || first.expected == again.expected);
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

Outcome SendRequest::operator()(EngineImpl& live) const {
  if (options.key.empty()) return deliver(live, *this);
  IdempotencyRecord receipt{
      .key = std::string(options.key),
      .resource = to.incarnation,
      .event = live.catalog().event(*machine, position),
      .payload_hash = journal::hash(payload),
      .expected =
          journal::hash(encode(std::pair(options.expected_version, options.expected_generation)))};
  if (const IdempotencyRecord* first =
          live.state_store().idempotency_keys.find(options.key, live.now())) {
    if (!is_retry(*first, receipt, live.catalog())) {
      throw UsageError(fmt::format(
          "the key {:?} was used for another send{}; give this one its own", options.key,
          first->outcome == Outcome::conflict ? ", which expected something else and was a conflict"
                                              : ""));
    }
    live.count_repeat();
    return {.code = first->outcome, .why = first->why, .sequence = first->sequence};
  }
  Outcome outcome = deliver(live, *this);
  receipt.outcome = outcome.code;
  receipt.why = outcome.why;
  receipt.sequence = outcome.sequence;
  const std::string bytes = encode(receipt);
  live.write({.type = RecordType::key, .payload = bytes}).check();
  return outcome;
}

}  // namespace recount::core
