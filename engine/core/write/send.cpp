#include "engine/core/write/send.hpp"

#include <fmt/format.h>

#include "engine/core/write/idempotency.hpp"

namespace recount::core {
namespace {

Outcome write_event(EngineImpl& impl, const SendRequest& request) {
  const Resource* resource = impl.find(request.target);
  // A resource of another kind cannot be the one that the handle refers to, so the send is `gone`.
  if (resource != nullptr && resource->machine != request.machine) resource = nullptr;
  if (auto outcome = check_preconditions(resource, request.options)) return std::move(*outcome);
  return impl.write_event({.type = RecordType::event,
                           .resource = request.target.incarnation,
                           .payload = request.payload},
                          *request.machine, request.event_index);
}

}  // namespace

std::optional<Outcome> check_preconditions(const Resource* resource, const SendOptions& options) {
  if (resource == nullptr) return Outcome{.code = Outcome::gone};
  if (const auto expected = options.expected_version; expected && expected != resource->version) {
    return Outcome{.code = Outcome::conflict,
                   .why = fmt::format("{} is at version {}, not {}", to_string(resource->name),
                                      number(resource->version), number(*expected))};
  }
  const std::optional<Generation> expected = options.expected_generation;
  if (!expected || expected == resource->instance->generation) return std::nullopt;
  return Outcome{.code = Outcome::conflict,
                 .why = fmt::format("{} is at generation {}, not {}", to_string(resource->name),
                                    resource->instance->generation, *expected)};
}

Outcome SendRequest::operator()(EngineImpl& impl) const {
  if (options.key.empty()) return write_event(impl, *this);
  IdempotencyRecord record = describe_call(impl, target, options);
  record.payload_hash = journal::hash(payload);
  if (const auto* first = find_first_call(impl, record, &machine->events[event_index].tag))
    return repeat_outcome(*first);
  Outcome outcome = write_event(impl, *this);
  record.event = impl.catalog().event(*machine, event_index);
  remember_call(impl, std::move(record), outcome);
  return outcome;
}

}  // namespace recount::core
