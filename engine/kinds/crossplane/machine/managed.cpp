// The Crossplane managed resource machine.
#include <recount/kinds/managed.hpp>

#include "engine/kinds/crossplane/machine/synced_region.hpp"

namespace recount::crossplane {
namespace {

using Data = Managed::Data;
using Course = Managed::Course;
using Reconciled = Managed::Reconciled;
using SyncType = SyncResult::Type;

// Actions that only store data for the next pass

void request_deletion(Data& data) { data.common.deleting = true; }
void set_finalizers(Data& data, const Managed::Finalizers& finalizers) {
  data.finalizers = finalizers.others;
}
void mark(Data& data, const Managed::CreateMarks& marks) { data.marks = marks; }

// Guards and actions for `Reconciled`

// Whether the pass ended in a conflict that Crossplane ignores. After an update of the external
// resource, a conflict is reported like any other error.
bool lost_race(const Data& /*data*/, const Reconciled& pass) {
  return is_ignored_conflict(pass.failure) && pass.course != Course::update;
}

SyncResult sync_result_of(const Data& data, const Reconciled& pass, const Context& /*context*/) {
  if (lost_race(data, pass)) return {};
  if (pass.failure)
    return sync_result_for_failure({.stage = pass.failure->stage, .error = pass.failure->error});
  switch (pass.course) {
    case Course::pause: return {SyncType::paused};
    case Course::reject_policies:
      return {SyncType::error, "the management policies are not a supported combination"};
    case Course::halt:
      return {SyncType::error, std::string(creation_unknown_message) +
                                   ": see whether it was created, and then clear the pending mark"};
    case Course::miss:
      return {SyncType::error, "observe failed: the external resource does not exist"};
    case Course::observe:
    case Course::wait:
    case Course::release: return {};
    default: return {SyncType::success};
  }
}

template <Course course>
bool took(const Data& /*data*/, const Reconciled& pass) {
  return pass.course == course;
}
bool released(const Data& /*data*/, const Reconciled& pass) {
  return pass.course == Course::release && !pass.failure;
}
bool is_deleting(const Data& /*data*/, const Reconciled& pass) {
  return pass.course == Course::release || pass.course == Course::remove;
}
// Whether the pass found the external resource, and the managed resource is not being deleted.
bool found_it(const Data& data, const Reconciled& pass) {
  return pass.observation && pass.observation->exists && !data.common.deleting;
}
// Whether the pass got past the check for an incomplete create, so that the resource is not halted
// any more.
bool went_on(const Data& /*data*/, const Reconciled& pass) {
  return pass.course != Course::pause && pass.course != Course::reject_policies &&
         !failed_at(pass, Stage::initialize);
}

// Records the result of a create in the create marks, if the result is known.
void mark_outcome(Data& data, const Reconciled& pass, const Context& context) {
  if (pass.course != Course::create || failed_at(pass, Stage::mark_creation)) return;
  (failed_at(pass, Stage::create) ? data.marks.failed : data.marks.succeeded) = context.now();
  if (!pass.created_name.empty()) data.created_name = pass.created_name;
}

void say_creating(Data& data, const Reconciled& pass, const Context& context) {
  mark_outcome(data, pass, context);
  set_ready(data.common, Truth::no, "Creating", generation_of(pass, context));
}

void say_deleting(Data& data, const Reconciled& pass, const Context& context) {
  set_ready(data.common, Truth::no, "Deleting", generation_of(pass, context));
}

// Sets Ready from the provider's verdict. A pass that does not write Synced writes no status at
// all, so its verdict is dropped.
void take_verdict(Data& data, const Reconciled& pass, const Context& context) {
  if (!pass.observation || !pass.observation->verdict ||
      sync_result_of(data, pass, context).type == SyncType::unset)
    return;
  const auto& [ready, reason, message] = *pass.observation->verdict;
  set_ready(data.common, truth(ready), reason, 0, message);
}

// Guards and actions for a capture. The capture does not show the external system, so all
// conditions are copied from the reported status.

void observe(Data& data, const Managed::Observed& observed) {
  apply_observed_fields(data.common, observed.appearance, [](const Condition&) { return true; });
  data.marks = observed.marks;
}

// The state that a captured resource should be in. `driven` means that the resource is not from a
// capture, and `fresh` corresponds to the state New.
enum class CapturedState : std::uint8_t {
  driven,
  fresh,
  creating,
  halted,
  present,
  deleting,
  released
};

CapturedState captured_state(const Data& data) {
  const Common& common = data.common;
  if (!common.seen) return CapturedState::driven;
  if (common.deleting)
    return was_released(common) ? CapturedState::released : CapturedState::deleting;
  const Condition* synced = common.conditions.find("Synced");
  if (data.marks.is_incomplete() && synced != nullptr &&
      synced->message.starts_with(creation_unknown_message))
    return CapturedState::halted;
  if (const Condition* ready = common.conditions.find("Ready"))
    return ready->reason == "Creating" ? CapturedState::creating : CapturedState::present;
  if (data.marks.pending) return CapturedState::creating;
  return common.conditions.is_true("Synced") ? CapturedState::present : CapturedState::fresh;
}

template <CapturedState state>
bool looks(const Data& data) {
  return captured_state(data) == state;
}

using New = State<"New">;
using Creating = State<"Creating">;
using Halted = State<"Halted">;
using Present = State<"Present">;
using Deleting = State<"Deleting">;
using Released = State<"Released">;
using NotDeleting = AnyOf<New, Creating, Halted, Present>;
using Unreleased = AnyOf<New, Creating, Halted, Present, Deleting>;
using Any = AnyOf<New, Creating, Halted, Present, Deleting, Released>;

struct ManagedMachine : Machine<Managed> {
  static constexpr bool is_built_in = true;
  static constexpr Stamping stamping = Stamping::on_any_change;
  static constexpr std::array conditions{
      ConditionType{"Ready", "the external resource can be used"},
      ConditionType{"Synced", "its own last pass did its job"}};

  using initial_state = Regions<New, Unreconciled>;
  // clang-format off
  using transition_table = Table<
      Row<Any, Managed::Specified,   Stay, specify<Managed>>,
      Row<Any, DeletionStarted,      Stay, request_deletion>,
      Row<Any, Managed::Finalizers,  Stay, set_finalizers>,
      Row<Any, Managed::CreateMarks, Stay, mark>,

      Row<Unreleased,  Reconciled, Stay,     mark_outcome, lost_race>,
      Row<Unreleased,  Reconciled, Released, none,         released>,
      Row<Unreleased,  Reconciled, Deleting, say_deleting, is_deleting>,
      Row<Unreleased,  Reconciled, Halted,   say_creating, took<Course::halt>>,
      Row<Unreleased,  Reconciled, Creating, say_creating, took<Course::create>>,
      Row<NotDeleting, Reconciled, Present,  take_verdict, found_it>,
      Row<Halted,      Reconciled, Creating, take_verdict, went_on>,
      Row<Unreleased,  Reconciled, Stay,     take_verdict>,

      Row<Any, Managed::Observed, Stay, observe>,

      Row<Unreleased,                    Then, Released, none, looks<CapturedState::released>>,
      Row<NotDeleting,                   Then, Deleting, none, looks<CapturedState::deleting>>,
      Row<AnyOf<New, Creating, Present>, Then, Halted,   none, looks<CapturedState::halted>>,
      Row<AnyOf<New, Halted, Present>,   Then, Creating, none, looks<CapturedState::creating>>,
      Row<AnyOf<New, Creating, Halted>,  Then, Present,  none, looks<CapturedState::present>>,
      Row<Halted,                        Then, New,      none, looks<CapturedState::fresh>>,

      SyncedRegion<Managed, sync_result_of>::Rows>;
  // clang-format on

  static void report(const Data& data, Report& report) {
    report_common(data.common, data.spec.paused, report);
  }
  static Standing summary(const Data& data) { return make_summary(data.common); }
};

}  // namespace

constinit const Definition Managed::definition = define<ManagedMachine>();

}  // namespace recount::crossplane
