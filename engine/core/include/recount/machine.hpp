#pragma once

// Defines a kind's machine. This compiles Boost.MSM, so include it in one source file a kind:
//
//   struct VolumeMachine : Machine<Volume> {
//     using initial_state = Regions<Detached, InSync>;
//     using transition_table = Table<  // from, event, to, action, guard
//         Row<AnyOf<Detached, Stuck>, Requested, Attaching, aim>,
//         Row<Attaching,              TimedOut,  Stuck>, ...>;
//     static void report(const Data& data, Report& report);
//     static Volume::Summary summary(const Data& data, States states);  // if it can be a child
//   };
//   constinit const Definition Volume::definition = define<VolumeMachine>();
//
// All of these functions must be pure: no clock, randomness, I/O, floating point or unordered
// iteration. `recount replay` catches those that are not.

#include <array>
#include <cstdint>
#include <new>
#include <string_view>

#include <recount/context.hpp>
#include <recount/detail/machine_checks.hpp>
#include <recount/detail/typed_instance.hpp>
#include <recount/kind.hpp>
#include <recount/report.hpp>
#include <recount/table.hpp>

namespace recount {

// The defaults of a machine, which may hide any of these with its own.
template <class ItsKind>
struct Machine {
  using Kind = ItsKind;
  using Data = typename Kind::Data;

  // Raise it with any change to the table, to a function that the table or the status calls, or to
  // the fields of the data. The next writer then rebuilds every resource from its events.
  static constexpr std::uint32_t revision = 1;
  static constexpr Stamping stamping = Stamping::on_status;
  // After a change of spec, a condition that stayed as it was describes the older generation until
  // an event that observes the spec. Set this if the spec and the children alone decide them all.
  // It goes without saying if every event changes the spec.
  static constexpr bool follows_spec = false;
  // Those that its functions may ask `under` about.
  static constexpr std::array<Profile, 0> profiles{};
  // Only `recount describe` reads these. It finds those of a new resource by itself.
  static constexpr std::array<ConditionType, 0> conditions{};
  static constexpr std::array<RenamedState, 0> renamed_states{};

  static void report(const Data& /*data*/, Report& /*report*/) {}
};

template <class Front>
constexpr Definition define() {
  if constexpr (detail::is_valid_machine<Front>()) {
    using Layout = detail::TableLayout<Front>;
    using Data = typename Front::Kind::Data;
    constexpr auto& events = detail::event_types<typename Front::Kind::Events>;
    constexpr bool only_changes_spec = std::ranges::all_of(
        events,
        [](const detail::EventType& event) { return event.is_child || event.changes_spec; });
    return {.name = Front::Kind::kind,
            .revision = Front::revision,
            .stamping = Front::stamping,
            .follows_spec = Front::follows_spec || only_changes_spec,
            .regions = Layout::region_count,
            .states = Layout::states,
            .events = events,
            .timers = Layout::timers,
            .rows = Layout::rows,
            .profiles = Front::profiles,
            .conditions = Front::conditions,
            .renamed_states = Front::renamed_states,
            .data_version = detail::version_of<Data>(),
            .oldest_data_version = detail::oldest_version<Data>(),
            .data_schema = detail::schema_of_version<Data>,
            .size = sizeof(detail::TypedInstance<Front>),
            .alignment = alignof(detail::TypedInstance<Front>),
            .make_at = [](void* place) -> detail::Instance* {
              return new (place) detail::TypedInstance<Front>;
            }};
  } else {
    return {};
  }
}

}  // namespace recount
