// Creates a resource with its first events, under an owner or an idempotency key.
#include <string>
#include <vector>

#include <fmt/core.h>

#include <recount/engine.hpp>

#include "engine/core/api/listing.hpp"
#include "engine/core/write/idempotency.hpp"
#include "engine/core/write/relations.hpp"
#include "engine/core/write/send.hpp"

namespace recount::detail {
namespace {

using core::EngineImpl;

// See `has_same_content` in write/idempotency.cpp.
core::IdempotencyRecord describe_creation(const CreateRequest& request,
                                          std::span<const std::string> payloads) {
  std::string identity = encode(request.name);
  std::string versions;
  std::string contents;
  for (std::size_t index = 0; index < payloads.size(); ++index) {
    const Tag& tag = request.machine.events[request.events[index].position].tag;
    journal::put_bytes(identity, tag.name);
    journal::put_varint(versions, tag.version);
    journal::put_bytes(contents, payloads[index]);
  }
  constexpr unsigned half = 32;
  return {.key = std::string(request.options.key),
          .event = core::IdempotencyRecord::creation,
          .payload_hash = journal::hash(versions) << half | journal::hash(contents) >> half,
          .expected = journal::hash(identity)};
}

Ref write_creation(Engine& engine, const CreateRequest& request,
                   std::vector<std::string> payloads) {
  EngineImpl& impl = EngineImpl::of(engine);
  const auto check = [&impl](auto write) { impl.change(write).check(); };
  const std::string creation = encode(core::Creation{.name = request.name});
  Ref created;
  check([&] {
    const Outcome outcome =
        impl.write({.type = RecordType::create,
                    .catalog_id = impl.catalog().machine(request.machine, Origin::driven),
                    .payload = creation});
    if (outcome != Outcome::applied)
      return Outcome{.code = outcome.code, .why = to_string(request.name) + " already exists"};
    created = core::ref_to(engine, *impl.state_store().find(outcome.sequence));
    return Outcome();
  });
  for (std::size_t index = 0; index < payloads.size(); ++index) {
    const core::SendRequest send{created, &request.machine, request.events[index].position,
                                 std::move(payloads[index])};
    check([&] { return send(impl); });
  }
  if (request.owner == nullptr) return created;
  check([&] {
    if (impl.find(*request.owner) == nullptr)
      return Outcome{.code = Outcome::gone, .why = "the parent has been removed"};
    return core::replace_links(
        impl, *impl.find(created),
        {{.parent = request.owner->incarnation, .uid = std::string(core::owner_uid)}});
  });
  return created;
}

}  // namespace

Ref CreateRequest::run(Engine& engine) const {
  EngineImpl& impl = EngineImpl::of(engine);
  if (impl.rules().find(machine.name) != &machine) {
    throw UsageError(fmt::format("{} is not among the engine's rules; add it to Rules::of<...>()",
                                 machine.name));
  }
  if (name.kind.empty() || name.name.empty())
    throw UsageError("a resource needs a kind and a name");
  std::vector<std::string> payloads;
  payloads.reserve(events.size());
  for (const auto& [position, event] : events)
    payloads.push_back(machine.events[position].encode(event));
  Ref result;
  const auto create = [&] {
    const core::Resource* existing = may_exist ? impl.state_store().find(name) : nullptr;
    if (existing != nullptr && existing->machine == &machine) {
      result = core::ref_to(engine, *existing);
    } else if (options.key.empty()) {
      result = write_creation(engine, *this, std::move(payloads));
    } else if (core::IdempotencyRecord record = describe_creation(*this, payloads);
               const core::IdempotencyRecord* first = core::find_first_call(impl, record)) {
      result = {&engine, first->resource, impl.handle_epochs().epoch_of(first->resource)};
    } else {
      result = write_creation(engine, *this, std::move(payloads));
      record.resource = result.incarnation;
      core::remember_call(impl, std::move(record), {.sequence = result.incarnation});
    }
  };
  impl.batch(create, {options.actor, options.trace});
  return result;
}

}  // namespace recount::detail
