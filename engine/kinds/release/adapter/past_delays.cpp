#include "engine/kinds/release/adapter/past_delays.hpp"

#include <algorithm>
#include <functional>
#include <ranges>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "engine/incident/query/format_duration.hpp"
#include "engine/kinds/release/adapter/forbidden_writes.hpp"
#include "engine/kinds/release/adapter/operator_diagnosis.hpp"

namespace recount::release {
namespace {

using namespace std::chrono_literals;
using incident::format_duration;

std::string format_whole_seconds(Time time) {
  return format_time(std::chrono::floor<std::chrono::seconds>(time));
}

// The latest entry of the history is an install if no earlier entry was completed.
bool is_install(const History& history) {
  return std::ranges::none_of(history | std::views::drop(1), &Update::is_completed);
}

// A history that comes from a log has no start time, and may lack the earlier entries.
std::string name_of_work(const History& history) {
  if (!history.empty() && !is_install(history)) return "The update to " + history.front().version;
  if (history.empty() || !history.front().started) return "The install or update";
  return "The install of " + history.front().version;
}

// Operators take some time in every release, and other manifests take none.
bool is_long_hold(const detail::Hold& hold) {
  const bool is_gate = hold.task.kind == "clusteroperator";
  return hold.length >= (is_gate ? operator_grace_period(hold.task.name) : 5min);
}

// Returns whether the write was forbidden before openshift-apiserver was up, in a namespace without
// a run level.
bool awaited_apiserver(const Data& data, const detail::Hold& hold) {
  const auto apiserver = data.operators.find("openshift-apiserver");
  if (hold.objection.reason != name_of(WriteError::forbidden) || apiserver == data.operators.end())
    return false;
  return apiserver->second.has("Available", Truth::yes) &&
         apiserver->second.condition("Available")->last_transition > hold.began &&
         lacks_run_level(data, hold.task);
}

std::string describe_hold(const Data& data, const detail::Hold& hold, std::string_view work) {
  std::string text = fmt::format(
      "{} was held for {}, {} {} {} {}: {}", work, format_duration(hold.length),
      hold.ended - hold.began == hold.length ? "from" : "between", format_whole_seconds(hold.began),
      hold.ended - hold.began == hold.length ? "to" : "and", format_whole_seconds(hold.ended),
      hold.objection.message);
  if (awaited_apiserver(data, hold)) {
    text += fmt::format(
        ". Probable cause: the namespace {} lacks the label openshift.io/run-level, so the write "
        "had to wait for openshift-apiserver.",
        hold.task.space);
  }
  return text;
}

// A dump from after the work shows only when each operator last changed. Describes the operator
// that finished last.
std::string describe_last_operator(const Data& data, Time started, Time ended) {
  const bool was_install = is_install(data.history);
  std::set<std::pair<Time, std::string>, std::greater<>> finished;
  for (const auto& [name, seen] : data.operators) {
    const Condition* done = seen.condition(was_install ? "Available" : "Progressing");
    if (done != nullptr && done->status == truth(was_install) && done->last_transition &&
        *done->last_transition >= started && *done->last_transition <= ended)
      finished.emplace(*done->last_transition, name);
  }
  if (finished.empty()) return "The capture does not show what held it.";
  const auto& [last, name] = *finished.begin();
  const bool has_other = finished.size() > 1;
  return fmt::format(
      "The last operator to {} was {}, at {}, {} after {}.",
      was_install ? "become available" : "finish", name, format_whole_seconds(last),
      format_duration(last - (has_other ? std::next(finished.begin())->first : started)),
      has_other ? "the one before it" : "the start");
}

}  // namespace

std::vector<std::string> describe_past_delays(const Data& data, std::optional<Time> now) {
  constexpr std::size_t max_holds = 3;
  const Update latest = data.history.empty() ? Update() : data.history.front();
  const auto is_old = [&](Time time) { return later_by(time, 24h) < now; };
  if (latest.ended && is_old(*latest.ended)) return {};
  const std::string work = name_of_work(data.history);
  const bool has_length = latest.is_completed && latest.started && latest.ended;
  // The installer gives up waiting for the cluster after 40 minutes.
  const bool was_slow =
      has_length && *latest.ended - *latest.started > (is_install(data.history) ? 40min : 180min);

  std::vector<detail::Hold> holds = data.holds;
  std::erase_if(holds, [&](const detail::Hold& hold) {
    return hold.open_since || is_old(hold.ended) ||
           !(is_long_hold(hold) || (was_slow && hold.length >= 5min));
  });
  std::ranges::stable_sort(holds, std::greater(), &detail::Hold::length);

  std::vector<std::string> sentences;
  if (has_length && (was_slow || !holds.empty())) {
    sentences.push_back(fmt::format("{} took {}, and ended at {}.", work,
                                    format_duration(*latest.ended - *latest.started),
                                    format_whole_seconds(*latest.ended)));
    if (holds.empty())
      sentences.back() += ' ' + describe_last_operator(data, *latest.started, *latest.ended);
  }
  for (const detail::Hold& hold : holds | std::views::take(max_holds))
    sentences.push_back(describe_hold(data, hold, work));
  return sentences;
}

}  // namespace recount::release
