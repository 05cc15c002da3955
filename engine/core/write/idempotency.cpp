#include "engine/core/write/idempotency.hpp"

#include <fmt/format.h>
#include <xxhash.h>

namespace recount::core {
namespace {

// A retry may come from a later release of the host, so payloads are compared only if the event's
// version is the same.
bool has_same_content(const IdempotencyRecord& first, const IdempotencyRecord& second,
                      const Tag* second_event, const Catalog& catalog) {
  if (second_event != nullptr) {
    if (!first.is_of_send()) return false;
    const Catalog::Entry& first_event = catalog.at(first.event, Catalog::Category::event);
    return first.resource == second.resource && first_event.name == second_event->name &&
           (first_event.version != second_event->version ||
            first.payload_hash == second.payload_hash);
  }
  if (first.event != second.event) return false;
  if (first.event != IdempotencyRecord::creation) return first.resource == second.resource;
  // The high half of a creation's hash is that of its events' versions.
  constexpr unsigned half = 32;
  return first.expected == second.expected &&
         (first.payload_hash >> half != second.payload_hash >> half ||
          first.payload_hash == second.payload_hash);
}

// Such a key may outlast a forgotten resource: a batch can also be about others, and the history
// of a removed resource can be pruned before its keys expire. So its text is never stored.
std::string hashed_key(std::string_view key) {
  const XXH128_hash_t hash = XXH3_128bits(key.data(), key.size());
  return fmt::format("#{:016x}{:016x}", hash.high64, hash.low64);
}

std::string_view name_of_call(const IdempotencyRecord& record) {
  if (record.event == IdempotencyRecord::batch) return "batch";
  if (record.event == IdempotencyRecord::creation) return "creation";
  return record.is_of_send() ? "send" : "removal";
}

}  // namespace

// A retry may have read the resource's version again, so the expected version may differ. The
// exception is a first call that was a conflict: treating a new expected version as a retry would
// return that conflict for as long as the key lives.
const IdempotencyRecord* find_first_call(EngineImpl& impl, const IdempotencyRecord& request,
                                         const Tag* event) {
  const IdempotencyKeys& keys = impl.state_store().idempotency_keys;
  const Time now = impl.now();
  const IdempotencyRecord* first = keys.find(request.key, now);
  if (first == nullptr) first = keys.find(hashed_key(request.key), now);
  if (first == nullptr) return nullptr;
  const bool was_conflict = first->outcome == Outcome::conflict;
  if (!has_same_content(*first, request, event, impl.catalog()) ||
      (was_conflict && first->expected != request.expected)) {
    throw UsageError(fmt::format(
        "the key {:?} was used for another {}{}; use a new key for this {}", request.key,
        name_of_call(*first),
        was_conflict ? ", which expected another version or generation and was a conflict" : "",
        name_of_call(request)));
  }
  impl.count_repeat();
  return first;
}

Outcome repeat_outcome(const IdempotencyRecord& first) {
  return {.code = first.outcome, .why = first.why, .sequence = first.sequence, .is_repeat = true};
}

void remember_call(EngineImpl& impl, IdempotencyRecord request, const Outcome& outcome) {
  if (!request.is_of_send()) request.key = hashed_key(request.key);
  request.outcome = outcome.code;
  request.why = outcome.why;
  request.sequence = outcome.sequence;
  const std::string bytes = encode(request);
  impl.write({.type = RecordType::key, .payload = bytes}).check();
}

IdempotencyRecord describe_call(const EngineImpl& impl, const detail::Ref& target,
                                const SendOptions& options) {
  // The incarnation of a creation that was rolled back may now be another resource's.
  return {.key = std::string(options.key),
          .resource =
              impl.handle_epochs().was_rolled_back(target) ? Incarnation::none : target.incarnation,
          .expected = journal::hash(
              encode(std::pair(options.expected_version, options.expected_generation)))};
}

}  // namespace recount::core
