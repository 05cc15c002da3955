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
#include <memory>
#include <string_view>

#include <recount/context.hpp>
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
  // The names that its functions may ask `under` about.
  static constexpr std::array<std::string_view, 0> profiles{};

  static void report(const Data& /*data*/, Report& /*report*/) {}
};

template <class Front>
constexpr Definition define() {
  using Shape = detail::Layout<Front>;
  if constexpr (Shape::sound) {
    return {.name = Front::Kind::kind,
            .revision = Front::revision,
            .stamping = Front::stamping,
            .regions = Shape::region_count,
            .states = Shape::states,
            .events = detail::event_types<typename Front::Kind::Events>,
            .timers = Shape::timers,
            .rows = Shape::rows,
            .profiles = Front::profiles,
            .make = []() -> std::unique_ptr<detail::Instance> {
              return std::make_unique<detail::TypedInstance<Front>>();
            }};
  } else {
    return {};
  }
}

}  // namespace recount
