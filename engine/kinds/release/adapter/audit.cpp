// Audits a ClusterVersion: compares its reported status with its earlier history and with the
// statuses of its operators.
#include <algorithm>

#include <fmt/core.h>

#include "engine/kinds/release/adapter/analysis.hpp"
#include "engine/kinds/release/machine/operator_names.hpp"
#include "engine/kinds/release/machine/pass.hpp"
#include "engine/kinds/release/machine/semver.hpp"

namespace recount::release {
namespace {

using namespace incident;
using capture::Json;

// The reported status lags by a pass, and Failing can briefly turn False during a pass.
constexpr std::chrono::minutes lag_tolerance(15);

// Returns the latest transition time of the conditions, or nothing if any of them has no time.
std::optional<Time> last_change(std::initializer_list<const Condition*> conditions) {
  std::optional<Time> last;
  for (const Condition* condition : conditions) {
    if (!condition->last_transition) return std::nullopt;
    last = std::max(last, condition->last_transition);
  }
  return last;
}

std::string describe_condition(const Condition& condition) {
  return fmt::format(
      "{}={}{}", condition.type, name_of(condition.status),
      condition.last_transition ? " since " + format_time(*condition.last_transition) : "");
}

bool was_completed(const RawObject& earlier, const Update& entry) {
  return std::ranges::any_of(earlier["status"]["history"].items(), [&](Json earlier_entry) {
    return earlier_entry["state"].text() == "Completed" &&
           earlier_entry["version"].text() == entry.version &&
           earlier_entry["image"].text() == entry.image &&
           earlier_entry["startedTime"].time() == entry.started;
  });
}

// Checks that each finished entry has a completion time, that no Completed entry has gone back to
// Partial, and that the desired image is that of the newest entry.
void check_history(Comparison& comparison, const detail::VersionObserved& report) {
  const History& history = report.history;
  const RawObject earlier = comparison.resource().raw_object(1);
  for (std::size_t index = 0; index < history.size(); ++index) {
    const Update& entry = history[index];
    const bool must_have_ended = index > 0 || entry.is_completed;
    comparison.compare(
        fmt::format("history (end of {})", index), entry.ended || !must_have_ended,
        [&]() -> Discrepancy {
          return {"no completionTime", "a completionTime",
                  fmt::format("The entry for {} is {}, and so must have one.", entry.version,
                              index > 0 ? "not the newest" : "Completed")};
        });
    comparison.compare(fmt::format("history (state of {})", index),
                       entry.is_completed || !was_completed(earlier, entry), [&]() -> Discrepancy {
                         return {"Partial", "Completed",
                                 fmt::format("The entry for {} was Completed at {}.", entry.version,
                                             earlier->where())};
                       });
  }
  if (history.empty()) return;
  comparison.compare("desired.image", report.desired.image == history[0].image,
                     [&]() -> Discrepancy {
                       return {report.desired.image, history[0].image,
                               "It must be that of the newest history entry."};
                     });
}

// Checks that Failing neither hides a failing operator nor blames a healthy one.
void check_failing(Comparison& comparison, const ResourceView& component) {
  const Status& reported = comparison.resource().reported();
  const Status& operator_status = component.reported();
  const std::string& name = component.name().name;
  const Condition* failing = reported.condition("Failing");
  if (failing == nullptr) return;
  const Condition* not_progressing = condition_with_status(reported, "Progressing", Truth::no);
  const Condition* failure = condition_with_status(operator_status, "Available", Truth::no);
  const Condition* degraded = condition_with_status(operator_status, "Degraded", Truth::yes);
  if (failure == nullptr || (degraded && degraded->last_transition < failure->last_transition))
    failure = degraded;
  const bool is_hidden =
      failing->status == Truth::no && not_progressing != nullptr && failure != nullptr;
  comparison.compare("Failing (hides " + name + ')', !is_hidden, [&] {
    return Discrepancy{.reported = "False",
                       .derived = "True",
                       .explanation = fmt::format("No update is under way, and {} has {}.", name,
                                                  describe_condition(*failure)),
                       .tolerance = lag_tolerance,
                       .verdict_if_recent = std::nullopt,
                       .began = last_change({failing, not_progressing, failure}),
                       .related_resources = {component}};
  });

  const Condition* available = condition_with_status(operator_status, "Available", Truth::yes);
  const Condition* not_degraded = condition_with_status(operator_status, "Degraded", Truth::no);
  // A message about several errors has one error on each line.
  bool is_blamed = false;
  for (std::string_view rest = failing->message; !rest.empty() && failing->status == Truth::yes;) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(rest.size(), line.size() + 1));
    is_blamed |= (line.find("not available") != std::string_view::npos ||
                  line.find("degraded") != std::string_view::npos) &&
                 operators_named(line).contains(name);
  }
  comparison.compare(
      "Failing (blames " + name + ')', !is_blamed || !available || !not_degraded, [&] {
        return Discrepancy{.reported = "True",
                           .derived = "False",
                           .explanation = fmt::format(
                               "It says \"{}\", but {} has {} and {}.", failing->message, name,
                               describe_condition(*available), describe_condition(*not_degraded)),
                           .tolerance = lag_tolerance,
                           .began = last_change({available, not_degraded}),
                           .related_resources = {component}};
      });
}

// Checks that an operator's Upgradeable=False shows on the ClusterVersion. Releases before 4.3 are
// exempt.
void check_upgradeable(Comparison& comparison, const Data& data, const ResourceView& component) {
  const std::optional<SemVer> version = SemVer::parse(data.target.version);
  if (version && version->major == 4 && version->minor < 3) return;
  const Condition* reported = comparison.resource().reported().condition("Upgradeable");
  const Condition* not_upgradeable =
      condition_with_status(component.reported(), "Upgradeable", Truth::no);
  const bool is_propagated = reported != nullptr && reported->status == Truth::no;
  comparison.compare(
      "Upgradeable (" + component.name().name + ')', !not_upgradeable || is_propagated, [&] {
        return Discrepancy{.reported = condition_value(reported),
                           .derived = "False",
                           .explanation = fmt::format("{} has {}.", component.name().name,
                                                      describe_condition(*not_upgradeable)),
                           .tolerance = lag_tolerance,
                           .verdict_if_recent = std::nullopt,
                           .began = not_upgradeable->last_transition,
                           .related_resources = {component}};
      });
}

bool ever_reported(const ResourceView& component, const std::string& version) {
  const ObjectArchive& archive = component.cluster().archive();
  return std::ranges::any_of(
      archive.observations_of(component.name(), component.cluster().last_record()),
      [&](const auto& entry) {
        const RawObject seen = archive.open(entry);
        return std::ranges::any_of(seen["status"]["versions"].items(), [&](Json entry_version) {
          return entry_version["name"].text() == "operator" &&
                 entry_version["version"].text() == version;
        });
      });
}

// Checks that the operator reached the version of an upgrade that is reported as Completed.
void check_completion(Comparison& comparison, const Data& data, const ResourceView& component) {
  const History& history = data.hearsay->report.history;
  if (history.size() < 2 || !history[0].is_completed) return;
  const std::string& name = component.name().name;
  const std::string current_version = data.operators.at(name).version();
  const bool agrees = current_version.empty() || current_version == history[0].version ||
                      ever_reported(component, history[0].version);
  comparison.compare("history (" + name + ')', agrees, [&] {
    // An operator's version has no timestamp. So the contradiction is proved only by a stream of
    // changes that has no gap and began before the update ended.
    const ObjectArchive& archive = component.cluster().archive();
    const auto seen = archive.observations_of(component.name(), component.cluster().last_record());
    const bool is_proved =
        archive.inventory().has_change_stream(component.name().group, "ClusterOperator") &&
        !seen.empty() && seen.front().stamp.time < history[0].ended &&
        component.cluster().has_no_gap(component.name()) && !component.may_be_stale();
    return Discrepancy{
        .reported = "Completed",
        .derived = "Partial",
        .explanation = fmt::format("{} is at {}, and is never seen to report {}.", name,
                                   current_version, history[0].version),
        .verdict_if_persistent = is_proved ? Verdict::contradiction : Verdict::unconfirmed,
        .related_resources = {component}};
  });
}

void audit_version(Comparison& comparison) {
  const Data& data = *comparison.resource().data<ClusterVersion>();
  if (!data.hearsay) return;
  check_history(comparison, data.hearsay->report);
  if (data.operators.empty()) comparison.skip_reason = "the capture has no ClusterOperators";
  for (const ResourceView& component : comparison.resource().children()) {
    if (!data.operators.contains(component.name().name) || component.may_be_stale()) continue;
    comparison.add_dependency(component.name());
    check_upgradeable(comparison, data, component);
    const std::optional<std::size_t> gate = position_of_gate(data.payload, component.name().name);
    if (!gate || is_skipped(data, *gate)) continue;
    check_failing(comparison, component);
    check_completion(comparison, data, component);
  }
}

}  // namespace

std::vector<Auditor> auditors() { return {{{&ClusterVersion::definition}, audit_version}}; }

}  // namespace recount::release
