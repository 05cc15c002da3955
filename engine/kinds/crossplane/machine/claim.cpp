// The Crossplane claim machine.
#include <recount/kinds/claim.hpp>

#include "engine/kinds/crossplane/machine/captured_rows.hpp"
#include "engine/kinds/crossplane/machine/child_readiness.hpp"
#include "engine/kinds/crossplane/machine/parent_actions.hpp"
#include "engine/kinds/crossplane/machine/synced_region.hpp"

namespace recount::crossplane {
namespace {

using Data = Claim::Data;
using Reconciled = Claim::Reconciled;
using SyncType = SyncResult::Type;

constexpr const char* waiting_message = "Its composite is not ready.";

// Returns the summary of the claim's composite. If several composites are linked, uses the oldest.
std::optional<Standing> bound_composite(const Context& context) {
  std::optional<Standing> found;
  context.each_child<Composite>([&](const Name& /*name*/, const Standing& standing) {
    if (!found) found = standing;
  });
  return found;
}

// Guards and actions for `Reconciled`

// Whether a claim that is deleted in the foreground must still wait for its composite to be gone.
bool awaits_composite(const Data& data, const Reconciled& pass, const Context& context) {
  return data.common.deleting && data.spec.foreground && !pass.failure &&
         (pass.deleted_composite || bound_composite(context));
}

SyncResult sync_result_of(const Data& data, const Reconciled& pass, const Context& context) {
  if (data.spec.paused) return {SyncType::paused};
  if (pass.failure) return sync_result_for_failure(*pass.failure);
  return {awaits_composite(data, pass, context) ? SyncType::unset : SyncType::success};
}

// Whether the pass ended before the point where it would write Ready.
bool stopped_short(const Data& data, const Reconciled& pass, const Context& context) {
  return data.spec.paused || is_ignored_conflict(pass.failure) ||
         failed_at(pass, Stage::read_composite) ||
         (pass.deleted_composite && awaits_composite(data, pass, context));
}
bool released(const Data& data, const Reconciled& pass, const Context& context) {
  return data.common.deleting && !pass.failure && !awaits_composite(data, pass, context);
}
bool secret_failed(const Data& /*data*/, const Reconciled& pass) {
  return failed_at(pass, Stage::propagate_secret);
}
bool composite_is_ready(const Data& /*data*/, const Context& context) {
  return bound_composite(context).value_or(Standing()).ready == Truth::yes;
}

void copy_conditions(Data& data, const Context& context) {
  const Standing composite = bound_composite(context).value_or(Standing());
  for (const Condition& condition : composite.for_claim) data.common.conditions.set(condition);
}

void say_deleting(Data& data, const Context& context) {
  set_ready(data.common, Truth::no, "Deleting", context.generation());
}

void say_available(Data& data, const Context& context) {
  copy_conditions(data, context);
  set_ready(data.common, Truth::yes, "Available", context.generation());
}

void say_waiting(Data& data, const Context& context) {
  copy_conditions(data, context);
  set_ready(data.common, Truth::no, "Waiting", context.generation(), waiting_message);
}

// Derives Ready for a claim from a capture. It follows the composite immediately, without a pass.
void derive_ready(Common& common, const Context& context) {
  const ChildReadiness found =
      summarize_children(common, context, [](const Standing& /*composite*/) { return true; });
  if (found.is_empty)
    return set_ready(common, Truth::no, "Waiting", 0, "It is bound to no composite.");
  if (!found.unready.empty()) return set_ready(common, Truth::no, "Waiting", 0, waiting_message);
  if (!found.unknown.empty()) return set_ready_unknown(common, found);
  set_ready(common, Truth::yes, "Available", 0);
}

using Parent = ParentActions<Claim, derive_ready>;

using New = State<"New">;
using Waiting = State<"Waiting">;
using Available = State<"Available">;
using Deleting = State<"Deleting">;
using Released = State<"Released">;
using Unreleased = AnyOf<New, Waiting, Available, Deleting>;
using Any = AnyOf<New, Waiting, Available, Deleting, Released>;

struct ClaimMachine : Machine<Claim> {
  static constexpr bool is_built_in = true;
  static constexpr Stamping stamping = Stamping::on_any_change;
  static constexpr std::array conditions{ConditionType{"Ready", "its composite is Ready"},
                                         ConditionType{"Synced", "its own last pass did its job"}};

  using initial_state = Regions<New, Unreconciled>;
  // clang-format off
  using transition_table = Table<
      Row<Any, Claim::Specified, Stay, specify<Claim>>,
      Row<Any, DeletionStarted,  Stay, Parent::request_deletion>,

      Row<Unreleased, Reconciled, Stay,      none,            stopped_short>,
      Row<Unreleased, Reconciled, Released,  say_deleting,    released>,
      Row<Unreleased, Reconciled, Deleting,  say_deleting,    is_deleting<Data>>,
      Row<Unreleased, Reconciled, Stay,      copy_conditions, secret_failed>,
      Row<Unreleased, Reconciled, Stay,      none,            failed<Claim>>,
      Row<Unreleased, Reconciled, Available, say_available,   composite_is_ready>,
      Row<Unreleased, Reconciled, Waiting,   say_waiting>,

      Row<Any, Claim::Observed,  Stay, Parent::observe>,
      Row<Any, Child<Composite>, Stay, Parent::track_child<Composite>>,

      CapturedRows<Data, New, Waiting, Available, Deleting, Released>::Rows,
      SyncedRegion<Claim, sync_result_of>::Rows>;
  // clang-format on

  static void report(const Data& data, Report& report) {
    report_common(data.common, data.spec.paused, report);
  }
};

}  // namespace

constinit const Definition Claim::definition = define<ClaimMachine>();

}  // namespace recount::crossplane
