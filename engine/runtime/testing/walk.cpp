#include "engine/runtime/testing/walk.hpp"

#include <utility>

#include <recount/error.hpp>

namespace recount::runtime {

Walk::Walk(const Rules& rules, std::span<const Role> roles,
           std::span<const detail::Invariant> invariants)
    : roles_(roles),
      invariants_(invariants),
      journal_(journal::make_temp_store(), "a walk"),
      writer_(journal_, rules, 1) {
  writer_.log_rows(&rows_);
}

std::optional<std::string> Walk::follow(const Plan& plan) try {
  if (plan.origin == Origin::driven) create(roles_.front(), plan.origin, {});
  for (std::size_t made = 0; const Move& move : plan.moves) {
    try {
      make(move, plan.origin);
    } catch (const DamageError&) {  // NOLINT(bugprone-empty-catch): no host could send such bytes
    }
    ++made;
    for (const auto& [machine, row] : std::exchange(rows_, {})) {
      if (machine == roles_.front().machine) taken_.emplace_back(row, made);
    }
    if (auto broken = breach()) return broken;
  }
  if (!writer_.survives_snapshot()) return "all of its data is stored";
  return std::nullopt;
} catch (const MachineError& error) {
  return std::string("it does not throw: ") + error.what();
}

const core::Resource& Walk::create(const Role& role, Origin origin,
                                   std::optional<core::FirstEvent> first) {
  core::Creation creation{.name = role.name, .origin = origin, .first = std::move(first)};
  if (role.parent) creation.links.push_back({.name = roles_[*role.parent].name});
  const std::string payload = encode(creation);
  std::ignore = writer_.write({.stamp = now_,
                               .type = RecordType::create,
                               .catalog_id = writer_.catalog().machine(*role.machine),
                               .payload = payload});
  return *writer_.state_store().find(role.name);
}

void Walk::make(const Move& move, Origin origin) {
  const Role& role = roles_[move.role];
  const core::Resource* resource = writer_.state_store().find(role.name);
  if (move.sort == Move::Sort::wait) {
    now_.time += move.delay;
    return writer_.advance(now_);
  }
  core::Record record{.stamp = now_, .type = RecordType::remove};
  if (move.sort == Move::Sort::send) {
    record.type = RecordType::event;
    record.catalog_id = writer_.catalog().event(*role.machine, move.event);
    record.payload = move.bytes;
    // A capture's resource comes with its first event.
    if (resource == nullptr && origin != Origin::driven)
      return static_cast<void>(create(role, origin, {{record.catalog_id, move.bytes}}));
    if (resource == nullptr) resource = &create(role, origin, {});
  }
  if (resource == nullptr) return;
  record.resource = resource->incarnation;
  std::ignore = writer_.write(record);
}

std::optional<std::string> Walk::breach() const {
  const core::StateStore& state_store = writer_.state_store();
  for (const core::Resource* resource : state_store.sorted_by_incarnation()) {
    const std::string_view caveats = state_store.strings[resource->instance->engine_notes];
    if (caveats.starts_with("fault")) return "no timer is dropped: " + std::string(caveats);
    for (const auto& [name, machine, holds] : invariants_) {
      if (machine == resource->machine &&
          !holds(resource->instance->data(), state_store.status_of(*resource)))
        return name;
    }
  }
  return std::nullopt;
}

}  // namespace recount::runtime
