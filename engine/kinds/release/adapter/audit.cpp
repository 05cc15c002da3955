// Compares a ClusterVersion's report with its own history, and with its operators.
#include <algorithm>

#include <fmt/core.h>

#include "engine/kinds/release/machine/hearsay.hpp"
#include "engine/kinds/release/adapter/analysis.hpp"
#include "engine/kinds/release/machine/pass.hpp"
#include "engine/kinds/release/machine/semver.hpp"

namespace recount::release {
namespace {

using namespace incident;
using capture::Json;

// A report lags by a pass, and Failing can blink to False during one.
constexpr std::chrono::minutes tolerance(15);

// Nothing if any of them has no time.
std::optional<Time> last_change(std::initializer_list<const Condition*> conditions) {
  std::optional<Time> last;
  for (const Condition* condition : conditions) {
    if (!condition->last_transition) return std::nullopt;
    last = std::max(last, condition->last_transition);
  }
  return last;
}

std::string dated(const Condition& condition) {
  return fmt::format(
      "{}={}{}", condition.type, name_of(condition.status),
      condition.last_transition ? " since " + format_time(*condition.last_transition) : "");
}

bool was_completed(const Exhibit& earlier, const Update& entry) {
  return std::ranges::any_of(earlier["status"]["history"].items(), [&](Json then) {
    return then["state"].text() == "Completed" && then["version"].text() == entry.version &&
           then["image"].text() == entry.image && then["startedTime"].time() == entry.started;
  });
}

void check_history(Review& review, const ClusterVersion::Observed& report) {
  const History& history = report.history;
  const Exhibit earlier = review.subject().exhibit(1);
  for (std::size_t index = 0; index < history.size(); ++index) {
    const Update& entry = history[index];
    const bool must_have_ended = index > 0 || entry.is_completed;
    review.compare(fmt::format("history (end of {})", index), entry.ended || !must_have_ended,
                   [&]() -> Discrepancy {
                     return {
                         "no completionTime", "a completionTime",
                         fmt::format("The entry for {} is {}, and so must have one.", entry.version,
                                     index > 0 ? "not the newest" : "Completed")};
                   });
    review.compare(fmt::format("history (state of {})", index),
                   entry.is_completed || !was_completed(earlier, entry), [&]() -> Discrepancy {
                     return {"Partial", "Completed",
                             fmt::format("The entry for {} was Completed at {}.", entry.version,
                                         earlier->where())};
                   });
  }
  if (history.empty()) return;
  review.compare("desired.image", report.desired.image == history[0].image, [&]() -> Discrepancy {
    return {report.desired.image, history[0].image, "It must be that of the newest history entry."};
  });
}

void check_failing(Review& review, const Subject& component) {
  const Status& said = review.subject().reported();
  const Status& own = component.reported();
  const std::string& name = component.name().name;
  const Condition* failing = said.condition("Failing");
  if (failing == nullptr) return;
  const Condition* at_rest = condition_that(said, "Progressing", Truth::no);
  const Condition* complaint = condition_that(own, "Available", Truth::no);
  const Condition* degraded = condition_that(own, "Degraded", Truth::yes);
  if (complaint == nullptr || (degraded && degraded->last_transition < complaint->last_transition))
    complaint = degraded;
  const bool is_hidden = failing->status == Truth::no && at_rest != nullptr && complaint != nullptr;
  review.compare("Failing (hides " + name + ')', !is_hidden, [&] {
    return Discrepancy{.reported = "False",
                       .derived = "True",
                       .explanation = fmt::format("No update is under way, and {} has {}.", name,
                                                  dated(*complaint)),
                       .tolerance = tolerance,
                       .if_young = std::nullopt,
                       .began = last_change({failing, at_rest, complaint}),
                       .witnesses = {component}};
  });

  const Condition* available = condition_that(own, "Available", Truth::yes);
  const Condition* sound = condition_that(own, "Degraded", Truth::no);
  // Each line of a message about several errors is one of them.
  bool is_blamed = false;
  for (std::string_view rest = failing->message; !rest.empty() && failing->status == Truth::yes;) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(rest.size(), line.size() + 1));
    is_blamed |= (line.find("not available") != std::string_view::npos ||
                  line.find("degraded") != std::string_view::npos) &&
                 operators_named(line).contains(name);
  }
  review.compare("Failing (blames " + name + ')', !is_blamed || !available || !sound, [&] {
    return Discrepancy{
        .reported = "True",
        .derived = "False",
        .explanation = fmt::format("It says \"{}\", but {} has {} and {}.", failing->message, name,
                                   dated(*available), dated(*sound)),
        .tolerance = tolerance,
        .began = last_change({available, sound}),
        .witnesses = {component}};
  });
}

void check_upgradeable(Review& review, const Data& data, const Subject& component) {
  const std::optional<SemVer> version = SemVer::parse(data.target.version);
  if (version && version->major == 4 && version->minor < 3) return;
  const Condition* said = review.subject().reported().condition("Upgradeable");
  const Condition* veto = condition_that(component.reported(), "Upgradeable", Truth::no);
  const bool is_passed_on = said != nullptr && said->status == Truth::no;
  review.compare("Upgradeable (" + component.name().name + ')', !veto || is_passed_on, [&] {
    return Discrepancy{
        .reported = value_of(said),
        .derived = "False",
        .explanation = fmt::format("{} has {}.", component.name().name, dated(*veto)),
        .tolerance = tolerance,
        .if_young = std::nullopt,
        .began = veto->last_transition,
        .witnesses = {component}};
  });
}

bool ever_reported(const Subject& component, const std::string& version) {
  const Evidence& evidence = component.scene().evidence();
  return std::ranges::any_of(
      evidence.about(component.name(), component.scene().through()), [&](const auto& entry) {
        const Exhibit seen = evidence.open(entry);
        return std::ranges::any_of(seen["status"]["versions"].items(), [&](Json one) {
          return one["name"].text() == "operator" && one["version"].text() == version;
        });
      });
}

void check_completion(Review& review, const Data& data, const Subject& component) {
  const History& history = data.hearsay->report.history;
  if (history.size() < 2 || !history[0].is_completed) return;
  const std::string& name = component.name().name;
  const std::string has = data.operators.at(name).version();
  const bool agrees =
      has.empty() || has == history[0].version || ever_reported(component, history[0].version);
  review.compare("history (" + name + ')', agrees, [&] {
    // A version has no time, so only a stream that began before the end proves anything.
    const Evidence& evidence = component.scene().evidence();
    const auto seen = evidence.about(component.name(), component.scene().through());
    const bool is_proved =
        evidence.inventory().follows(component.name().group, "ClusterOperator") && !seen.empty() &&
        seen.front().stamp.time < history[0].ended &&
        component.scene().has_no_gap(component.name()) && !component.is_in_doubt();
    return Discrepancy{.reported = "Completed",
                       .derived = "Partial",
                       .explanation = fmt::format("{} is at {}, and is never seen to report {}.",
                                                  name, has, history[0].version),
                       .if_held = is_proved ? Verdict::contradiction : Verdict::unconfirmed,
                       .witnesses = {component}};
  });
}

void audit_version(Review& review) {
  const Data& data = *review.subject().data<ClusterVersion>();
  if (!data.hearsay) return;
  check_history(review, data.hearsay->report);
  if (data.operators.empty()) review.obstacle = "the capture has no ClusterOperators";
  for (const Subject& component : review.subject().children()) {
    if (!data.operators.contains(component.name().name) || component.is_in_doubt()) continue;
    review.rest_on(component.name());
    check_upgradeable(review, data, component);
    const std::optional<std::size_t> gate = position_of_gate(data.payload, component.name().name);
    if (!gate || is_skipped(data, *gate)) continue;
    check_failing(review, component);
    check_completion(review, data, component);
  }
}

}  // namespace

std::vector<Auditor> auditors() { return {{{&ClusterVersion::definition}, audit_version}}; }

}  // namespace recount::release
