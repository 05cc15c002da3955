#include "engine/incident/why/diagnosis.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "engine/capture/kube/newest_time.hpp"
#include "engine/capture/kube/object.hpp"

namespace recount::incident {
namespace {

using namespace std::chrono_literals;

// The condition that the reason of a health is from.
const Condition* source_of(const Status& derived, const Status& conditions) {
  for (const Condition& condition : conditions.conditions) {
    if (condition.reason == derived.reason && condition.message == derived.message &&
        !derived.reason.empty())
      return &condition;
  }
  const Condition* ready = conditions.condition("Ready");
  return ready != nullptr && ready->status != Truth::yes ? ready : nullptr;
}

// Empty if there is none.
Exhibit recent_warning(const Subject& subject) {
  const std::vector<Exhibit> events = subject.warnings();
  if (events.empty()) return {};
  const std::optional<Time> last = capture::time_of_event(events.back().object());
  return last && later_by(*last, 15min) < subject.scene().now.known() ? Exhibit() : events.back();
}

// Ready often only sums up the conditions that say what is wrong.
void add_complaints(const Status& said, Trouble& trouble) {
  for (const Condition& condition : said.conditions) {
    const auto ends_in = [&](std::initializer_list<std::string_view> endings) {
      return std::ranges::any_of(endings, [&](auto end) { return condition.type.ends_with(end); });
    };
    const bool is_bad = condition.status == Truth::yes ? ends_in({"Failure", "Failed", "Remaining"})
                                                       : ends_in({"Ready", "Healthy", "Succeeded"});
    if (is_bad && !condition.message.empty() && condition.message != trouble.message) {
      trouble.remarks.push_back(fmt::format("{} is {}: {}", condition.type,
                                            name_of(condition.status), condition.message));
    }
  }
}

// Of a kind whose health says nothing.
std::optional<Trouble> other_sign(const Subject& subject, const Status& said) {
  for (const Condition* bad : {condition_that(said, "Degraded", Truth::yes),
                               condition_that(said, "Available", Truth::no)}) {
    if (bad != nullptr) return trouble_of(*bad);
  }
  const Exhibit event = recent_warning(subject);
  const std::optional<Time> start = capture::start_of_event(event.object());
  if (!start || later_by(*start, 5min) > capture::time_of_event(event.object()))
    return std::nullopt;
  return Trouble{.reason = event["reason"].scalar(),
                 .message = capture::first_of({event["message"], event["note"]}).scalar(),
                 .since = start,
                 .weight = Weight::symptom,
                 .remarks = {"Only its Events say so."}};
}

}  // namespace

void heed_warnings(const Subject& subject, Trouble& trouble) {
  const Exhibit event = recent_warning(subject);
  if (!event) return;
  trouble.message += (trouble.message.empty()          ? ""
                      : trouble.message.ends_with('.') ? " "
                                                       : ". ") +
                     words_of_event(event.object());
  if (!trouble.since) trouble.since = capture::start_of_event(event.object());
  trouble.patience = std::min<Duration>(trouble.patience, 1min);
}

Trouble trouble_of(const Condition& condition) {
  return {.reason = condition.reason.empty()
                        ? fmt::format("{}={}", condition.type, name_of(condition.status))
                        : condition.reason,
          .message = condition.message,
          .since = condition.last_transition};
}

Trouble slow_deletion(const Subject& subject, Duration patience) {
  const Exhibit seen = subject.exhibit();
  std::vector<std::string_view> finalizers;
  for (const capture::Json finalizer : seen["metadata"]["finalizers"].items())
    finalizers.push_back(finalizer.text());
  const std::optional<Time> deadline = seen["metadata"]["deletionTimestamp"].time();
  const std::optional<Time> requested = capture::deletion_requested(seen["metadata"]);
  Trouble trouble{
      .reason = "Terminating",
      .message = finalizers.empty() ? "It is being deleted."
                                    : fmt::format("Its deletion waits for the finalizer {}.",
                                                  fmt::join(finalizers, " and ")),
      .since = requested ? requested : deadline,
      .weight = Weight::delay,
      .patience = requested && deadline ? patience + (*deadline - *requested) : patience};
  add_complaints(subject.reported(), trouble);
  return trouble;
}

const Condition* condition_that(const Status& status, std::string_view type, Truth truth) {
  const Condition* condition = status.condition(type);
  return condition != nullptr && condition->status == truth ? condition : nullptr;
}

void diagnose_by_health(const Subject& subject, Diagnosis& diagnosis) {
  const Status derived = subject.derived();
  const Status& said = derived.conditions.empty() ? subject.reported() : derived;
  diagnosis.leads = subject.children();
  if (derived.health == Health::terminating)
    return diagnosis.troubles.push_back(slow_deletion(subject, 5min));
  if (derived.health != Health::failed && derived.health != Health::in_progress) {
    if (auto trouble = derived.reason == "NoEvidence" ? other_sign(subject, said) : std::nullopt)
      diagnosis.troubles.push_back(std::move(*trouble));
    return;
  }
  const Condition* source = source_of(derived, said);
  Trouble trouble = source != nullptr ? trouble_of(*source) : Trouble();
  if (!derived.reason.empty()) trouble.reason = derived.reason;
  if (!derived.message.empty()) trouble.message = derived.message;
  if (trouble.reason.empty()) trouble.reason = fmt::format("{}", fmt::join(derived.states, ","));
  add_complaints(said, trouble);
  if (derived.health == Health::in_progress) {
    trouble.weight = Weight::symptom;
    // That it is not ready is a statement. Anything else may be what it does all day.
    if (source == nullptr || source->type != "Ready") trouble.patience = 10min;
    heed_warnings(subject, trouble);
  } else if (is_of_kind(subject.name(), "batch/Job")) {
    trouble.weight = Weight::remnant;
  }
  diagnosis.troubles.push_back(std::move(trouble));
}

}  // namespace recount::incident
