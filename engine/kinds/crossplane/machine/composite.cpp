// The Crossplane composite machine.
#include <recount/kinds/composite.hpp>

#include <algorithm>

#include "engine/kinds/crossplane/machine/captured_rows.hpp"
#include "engine/kinds/crossplane/machine/child_readiness.hpp"
#include "engine/kinds/crossplane/machine/parent_actions.hpp"
#include "engine/kinds/crossplane/machine/synced_region.hpp"

namespace recount::crossplane {
namespace {

using Data = Composite::Data;
using Reconciled = Composite::Reconciled;
using SyncType = SyncResult::Type;

constexpr const char* unready_prefix = "Unready resources: ";

// Guards and actions for `Reconciled`

std::vector<std::string> unready_children(const Reconciled& pass, const Context& context) {
  const std::map<Name, ChildState> linked = linked_children(context);
  std::vector<std::string> unready;
  if (!pass.children) {
    for (const auto& [name, child] : linked) {
      if (child.standing.ready != Truth::yes) unready.push_back(name.name);
    }
    return unready;
  }
  for (const Composite::Desired& desired : *pass.children) {
    const auto child = linked.find(desired.resource);
    if (!desired.ready.value_or(child != linked.end() &&
                                child->second.standing.ready == Truth::yes))
      unready.push_back(desired.role);
  }
  return unready;
}

SyncResult sync_result_of(const Data& data, const Reconciled& pass, const Context& /*context*/) {
  if (data.spec.paused) return {SyncType::paused};
  if (pass.failure) return sync_result_for_failure(*pass.failure);
  std::vector<std::string> rejected;
  if (pass.children && !data.common.deleting) {
    for (const Composite::Desired& desired : *pass.children) {
      if (!desired.applied) rejected.push_back(desired.role);
    }
  }
  return rejected.empty()
             ? SyncResult{SyncType::success}
             : SyncResult{SyncType::error, "Unsynced resources: " + format_name_list(rejected)};
}

bool is_paused(const Data& data) { return data.spec.paused; }
bool lost_race(const Data& /*data*/, const Reconciled& pass) {
  return is_ignored_conflict(pass.failure);
}
bool released(const Data& data, const Reconciled& pass) {
  return data.common.deleting && !pass.failure;
}
bool all_ready(const Data& /*data*/, const Reconciled& pass, const Context& context) {
  return pass.ready ? *pass.ready : unready_children(pass, context).empty();
}

// Whether Crossplane reserves the condition type, so that a composition cannot set it.
bool is_reserved(std::string_view type) {
  constexpr auto reserved =
      std::to_array<std::string_view>({"Healthy", "Ready", "Responsive", "Synced", "UpToDate"});
  return std::ranges::find(reserved, type) != reserved.end();
}

void say_responsive(Data& data, const Reconciled& pass, const Context& context) {
  if (!pass.responsive) return;
  data.common.conditions.set({"Responsive", truth(*pass.responsive),
                              *pass.responsive ? "WatchCircuitClosed" : "WatchCircuitOpen", "",
                              context.generation()});
}

void set_custom_conditions(Data& data, const Reconciled& pass) {
  std::vector<std::string>& for_claim = data.claim_condition_types;
  for (const Composite::Custom& custom : pass.conditions) {
    const std::string& type = custom.condition.type;
    if (is_reserved(type)) continue;
    data.common.conditions.set(custom.condition);
    if (custom.for_claim && std::ranges::find(for_claim, type) == for_claim.end())
      for_claim.push_back(type);
  }
}

// Handles a failed pass. If the composition itself failed, every custom condition that it did not
// return becomes Unknown.
void invalidate_custom(Data& data, const Reconciled& pass, const Context& context) {
  say_responsive(data, pass, context);
  if (!pass.failure || pass.failure->stage != Stage::compose) return;
  set_custom_conditions(data, pass);
  for (const Condition& stored : std::vector(data.common.conditions.all())) {
    const auto is_same = [&](const Composite::Custom& custom) {
      return custom.condition.type == stored.type;
    };
    if (is_reserved(stored.type) || std::ranges::any_of(pass.conditions, is_same)) continue;
    data.common.conditions.set(
        {stored.type, Truth::unknown, "FatalError", "The composition failed before it could say."});
  }
}

void say_deleting(Data& data, const Reconciled& pass, const Context& context) {
  say_responsive(data, pass, context);
  set_ready(data.common, Truth::no, "Deleting", context.generation());
}

void say_available(Data& data, const Reconciled& pass, const Context& context) {
  say_responsive(data, pass, context);
  set_custom_conditions(data, pass);
  set_ready(data.common, Truth::yes, "Available", context.generation());
}

void say_creating(Data& data, const Reconciled& pass, const Context& context) {
  say_responsive(data, pass, context);
  set_custom_conditions(data, pass);
  set_ready(data.common, Truth::no, "Creating", context.generation(),
            pass.ready ? "" : unready_prefix + format_name_list(unready_children(pass, context)));
}

// Derives Ready for a composite from a capture. It follows the children immediately, without a
// pass.
void derive_ready(Common& common, const Context& context) {
  // A composite also owns objects that it did not compose, such as its connection secret. Those
  // have no name in the composition.
  const ChildReadiness found = summarize_children(
      common, context, [](const Standing& child) { return !child.role.empty(); });
  if (!found.unready.empty())
    return set_ready(common, Truth::no, "Creating", 0,
                     unready_prefix + format_name_list(found.unready));
  if (!found.unknown.empty()) return set_ready_unknown(common, found);
  const bool has_composed = common.conditions.is_true("Synced");
  if (!found.is_empty || (common.references && has_composed))
    return set_ready(common, Truth::yes, "Available", 0);
  if (has_composed || find_condition(common.seen->reported, "Ready") != nullptr)
    set_ready_unknown(common, found);
}

using Parent = ParentActions<Composite, derive_ready>;

using New = State<"New">;
using Composing = State<"Composing">;
using Available = State<"Available">;
using Deleting = State<"Deleting">;
using Released = State<"Released">;
using Unreleased = AnyOf<New, Composing, Available, Deleting>;
using Any = AnyOf<New, Composing, Available, Deleting, Released>;

struct CompositeMachine : Machine<Composite> {
  static constexpr bool is_built_in = true;
  static constexpr Stamping stamping = Stamping::on_any_change;
  static constexpr std::array conditions{
      ConditionType{"Ready", "every resource that it composes is ready"},
      ConditionType{"Synced", "its own last pass did its job"}};

  using initial_state = Regions<New, Unreconciled>;
  // clang-format off
  using transition_table = Table<
      Row<Any, Composite::Specified, Stay, specify<Composite>>,
      Row<Any, DeletionStarted,      Stay, Parent::request_deletion>,

      Row<Unreleased, Reconciled, Stay,      say_responsive,    is_paused>,
      Row<Unreleased, Reconciled, Stay,      none,              lost_race>,
      Row<Unreleased, Reconciled, Released,  say_deleting,      released>,
      Row<Unreleased, Reconciled, Deleting,  say_deleting,      is_deleting<Data>>,
      Row<Unreleased, Reconciled, Stay,      invalidate_custom, failed<Composite>>,
      Row<Unreleased, Reconciled, Available, say_available,     all_ready>,
      Row<Unreleased, Reconciled, Composing, say_creating>,

      Row<Any, Composite::Observed,    Stay, Parent::observe>,
      Row<Any, Child<Managed>,         Stay, Parent::track_child<Managed>>,
      Row<Any, Child<Composite>,       Stay, Parent::track_child<Composite>>,
      Row<Any, Child<generic::Object>, Stay, Parent::track_child<generic::Object>>,

      CapturedRows<Data, New, Composing, Available, Deleting, Released>::Rows,
      SyncedRegion<Composite, sync_result_of>::Rows>;
  // clang-format on

  static void report(const Data& data, Report& report) {
    report_common(data.common, data.spec.paused, report);
  }

  static Standing summary(const Data& data) {
    Standing standing = make_summary(data.common);
    for (const std::string& type : data.claim_condition_types) {
      if (const Condition* condition = data.common.conditions.find(type))
        standing.for_claim.push_back(*condition);
    }
    return standing;
  }
};

}  // namespace

constinit const Definition Composite::definition = define<CompositeMachine>();

}  // namespace recount::crossplane
