#pragma once

// Defines the state machine of a kind (see <recount/kind.hpp>). This header compiles Boost.MSM,
// which is slow, so include it in only one source file for each kind:
//
//   struct VolumeMachine : Machine<Volume> {
//     using initial_state = Regions<Detached, InSync>;
//     using transition_table = Table<  // from, event, to, action, guard
//         Row<AnyOf<Detached, Stuck>, Requested, Attaching, set_node>,
//         Row<Attaching,              TimedOut,  Stuck>, ...>;
//     static void report(const Data& data, Report& report);
//     static Volume::Summary summary(const Data& data, States states);  // if it can be a child
//   };
//   constinit const Definition Volume::definition = define<VolumeMachine>();
//
// For each event, the engine does the following:
// 1. It offers the event to each region in order. A region takes its first row that matches.
// 2. It tries the `Then` rows until none matches, and then updates the `At` timers.
// 3. It calls `summary`. If the result changed, each parent gets a `Child<>` event and goes through
// these same steps.
// 4. It calls `report` to compute the new status.
//
// All of that is atomic. If one of the machine's functions throws, the event is undone in every
// resource, and the sender gets a MachineError.
//
// After a crash, and for a question about the past, the engine runs stored events through the
// machine again. So every action, guard, timer function, `report` and `summary` must be pure: no
// clock, randomness, I/O, floating point or iteration over an unordered container. `recount replay`
// detects a machine that does not reproduce its recorded results.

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

// The base class of every machine. A machine must declare `initial_state` and `transition_table`
// (see <recount/table.hpp>). If its kind has a `Summary`, it must also declare a static `summary`
// function, which takes the data and optionally the `States`.
//
// A parent may declare `static void retally(Data& data, const Context& context)`, which sets its
// totals from scratch with `context.each_child`. The engine calls it at a deploy that changes the
// type of a child's `Summary`.
//
// The members below are defaults. To override one, declare a member of the same name.
template <class ItsKind>
struct Machine {
  using Kind = ItsKind;
  using Data = typename Kind::Data;

  // Raise the revision whenever you change the table, a function that the table or `report` calls,
  // or the fields of the data. The next engine that opens the journal keeps every resource's state,
  // and applies the new rules from then on. It refuses to open the journal if the table or the
  // fields changed at the same revision. See docs/deploying.md.
  static constexpr std::uint32_t revision = 1;
  // Decides which changes to a condition update its lastTransitionTime.
  static constexpr Stamping stamping = Stamping::on_status;
  // By default, a condition that a spec change leaves unchanged keeps its older observedGeneration
  // until the machine takes an event with `observes_spec`. Set this to true if the conditions
  // depend only on the spec and the children, so that they always describe the current generation.
  // It is implied if every event, other than `Child<>`, changes the spec.
  static constexpr bool follows_spec = false;
  // The variants of the rules that this machine's functions test for with `under`.
  static constexpr std::array<Profile, 0> profiles{};
  // The conditions that the machine may report, for `recount describe`. The list may be partial.
  static constexpr std::array<ConditionType, 0> conditions{};
  // Says that the list above is complete. Asking a status, a wait or a filter for any other
  // condition then throws UsageError, and reporting any other condition is a MachineError.
  static constexpr bool lists_every_condition = false;
  // The indexes on the data. See DataIndex.
  static constexpr std::array<DataIndex<Data>, 0> indexes{};
  // Says that a resource needs cleaning up in the outside world. `Handle::terminate` then leaves
  // its removal to the finalizer that `Runtime::reconcile` was given.
  static constexpr bool has_finalizer = false;
  // The earlier names of states. They let a resource keep its state when that state is renamed.
  static constexpr std::array<RenamedState, 0> renamed_states{};
  // Not public. A host cannot prevent a new revision of a built-in kind, so the engine accepts what
  // that revision makes of the records after the last snapshot, instead of refusing the journal.
  static constexpr bool is_built_in = false;

  // Writes the status: conditions, counts and health. The engine calls it after every change to the
  // resource. It must write the whole status each time, because what it leaves out is removed.
  static void report(const Data& /*data*/, Report& /*report*/) {}
};

// Checks a machine at compile time and returns its Definition, which `Rules` takes. A mistake in
// the machine fails a static_assert whose message starts with "recount:" and says what to change.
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
            .is_built_in = Front::is_built_in,
            .has_retally = detail::HasRetally<Front>,
            .has_finalizer = Front::has_finalizer,
            .lists_every_condition = Front::lists_every_condition,
            .regions = Layout::region_count,
            .states = Layout::states,
            .events = events,
            .timers = Layout::timers,
            .counts_uptime = Layout::counts_uptime,
            .rows = Layout::rows,
            .profiles = Front::profiles,
            .conditions = Front::conditions,
            .renamed_states = Front::renamed_states,
            .indexes = detail::index_types<Front>,
            .data_version = detail::version_of<Data>(),
            .oldest_data_version = detail::oldest_version<Data>(),
            .data_schema = detail::schema_of_version<Data>,
            .summary_schema =
                detail::summary_schema_function<detail::SummaryOf<typename Front::Kind>>(),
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
