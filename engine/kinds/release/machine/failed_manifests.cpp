#include "engine/kinds/release/machine/failed_manifests.hpp"

#include <algorithm>
#include <chrono>
#include <iterator>

#include "engine/kinds/release/machine/gate.hpp"
#include "engine/kinds/release/machine/write_faults.hpp"

namespace recount::release {
namespace {

detail::RefusedWrite& find_or_add_refusal(Data& data, const Task& task, const Context& context) {
  data.needs_pass = true;
  const auto found = std::ranges::find_if(data.refusals, [&](const detail::RefusedWrite& refusal) {
    return is_same_manifest(refusal.task, task);
  });
  if (found == data.refusals.end()) {
    data.refusals.push_back(
        {.task = task, .since = context.stamp().known(), .is_of_this_pass = false});
    return data.refusals.back();
  }
  if (task.index != 0 && !task.name.empty()) found->task = task;
  return *found;
}

// A pass logs its errors when it ends, which can be minutes after it checked the gate. Versions
// have no time, so a logged wait for a version can always be out of date.
bool may_lag_behind_operator(const Data& data, const detail::FailureLogged& failure, Time now) {
  constexpr std::chrono::minutes longest_lag(15);
  const auto seen = data.operators.find(failure.task.name);
  if (failure.task.kind != "clusteroperator" || seen == data.operators.end()) return false;
  return failure.objection.reason == updating ||
         std::ranges::any_of(seen->second.conditions, [&](const Condition& condition) {
           return !condition.last_transition ||
                  later_by(*condition.last_transition, longest_lag) > now;
         });
}

}  // namespace

void note_refusal(Data& data, const ClusterVersion::ManifestFailed& failed,
                  const Context& context) {
  detail::RefusedWrite& refusal = find_or_add_refusal(data, failed.write.task, context);
  if (refusal.logged || refusal.error != failed.error || !failed.detail.empty())
    refusal.detail = failed.detail;
  refusal.logged.reset();
  refusal.error = failed.error;
  refusal.is_of_this_pass = true;
}

void note_logged_failure(Data& data, const detail::FailureLogged& failure, const Context& context) {
  if (may_lag_behind_operator(data, failure, context.now())) return;
  detail::RefusedWrite& refusal = find_or_add_refusal(data, failure.task, context);
  // The summary at the end of a pass repeats each error, without its index and its detail.
  if (refusal.is_of_this_pass && failure.task.index == 0 && refusal.task.index != 0) return;
  if (refusal.logged != failure.objection || !failure.detail.empty())
    refusal.detail = failure.detail;
  refusal.logged = failure.objection;
  refusal.error = WriteError::other;
  refusal.is_of_this_pass = true;
}

void forget_logged_failure(Data& data, const Name& object) {
  std::erase_if(data.refusals, [&](const detail::RefusedWrite& refusal) {
    return refusal.logged && refusal.task.is_of(object);
  });
}

std::vector<Fault> known_faults(const Data& data) {
  if (!data.history.empty()) return data.pass.faults;
  std::vector<Fault> faults;
  std::ranges::transform(data.refusals, std::back_inserter(faults), fault_from_refusal);
  return faults;
}

}  // namespace recount::release
