// Reads conditions by their polarity, which the words of their type give.

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "engine/capture/kube/object.hpp"
#include "engine/capture/redaction/characters.hpp"
#include "engine/incident/health/sign.hpp"
#include "engine/incident/health/tone.hpp"

namespace recount::incident {
namespace {

using capture::Json;
using capture::redaction::WordSet;
using Level = Sign::Level;
using Source = Sign::Source;

// What it means if a condition is True.
enum class Polarity : std::uint8_t {
  unknown,
  essential,  // it must be True in a healthy object: Ready, Programmed
  positive,   // it is good, but a healthy object can do without it: Complete, Active
  lacking,    // the opposite of an essential condition: NotReady, InstallPlanMissing
  negative,   // Degraded, InvalidSpec
  doubtful,   // NonStructuralSchema, Fallback
  working,    // Reconciling
  pausing,
};

Polarity polarity_of(std::string_view type) {
  static const WordSet essential(
      "ready available healthy installed programmed accepted admitted established valid synced "
      "synchronized succeeded reconciled resolved compliant");
  static const WordSet doubtful("non no fallback orphan orphaned pressure");
  const std::vector<std::string> words = words_in(type);
  if (words.empty()) return Polarity::unknown;
  // "UpdateAvailable" is an offer, and "ErrorBudgetRemaining" is no error.
  static const WordSet offers("update updates upgrade upgrades");
  const bool is_offer =
      words.size() > 1 && words.back() == "available" && offers.has(words.end()[-2]);
  if (is_offer || type.ends_with("BudgetRemaining")) return Polarity::unknown;
  const Tone tone = tone_of(type);
  if (tone == Tone::good && words.front() == "partially") return Polarity::doubtful;
  // In "FailureDomainsReady", the words before the last one only name the subject.
  const bool is_negated = std::ranges::any_of(
      words, [](std::string_view word) { return word == "not" || word == "no" || word == "non"; });
  if (!is_negated && tone_of(words.back()) == Tone::good)
    return essential.has(words.back()) ? Polarity::essential : Polarity::positive;
  switch (tone) {
    case Tone::error: return Polarity::negative;
    case Tone::unmet: return Polarity::lacking;
    case Tone::busy: return Polarity::working;
    case Tone::paused: return Polarity::pausing;
    case Tone::good: return essential.has(words.front()) ? Polarity::essential : Polarity::positive;
    default: break;
  }
  if (words.back() == "warnings") return Polarity::unknown;
  return doubtful.has(words.front()) || doubtful.has(words.back()) ? Polarity::doubtful
                                                                   : Polarity::unknown;
}

Source source_of(std::string_view type) {
  static const WordSet summaries(
      "available healthy succeeded successful complete completed done degraded failed failure "
      "error stalled progressing reconciling updating upgrading");
  const std::string name = capture::lower_case(type);
  if (name == "ready" || name == "notready") return Source::ready_condition;
  return summaries.has(name) ? Source::summary_condition : Source::condition;
}

// The level of a condition that should hold and does not, by the explanation that it gives.
std::optional<Level> level_of_lack(const Condition& condition, Json entry) {
  const Tone reason = tone_of(condition.reason);
  const std::string_view severity = entry["severity"].text();
  const bool is_ready = source_of(condition.type) == Source::ready_condition;
  if (reason == Tone::error || severity == "Error") return Level::error;
  if (reason == Tone::paused) return Level::paused;
  if (reason == Tone::unwanted && !is_ready) return std::nullopt;
  if (severity != "Info" && tone_of(condition.message) == Tone::error) return Level::error;
  if (is_ready) return Level::unmet;
  return reason == Tone::busy || severity == "Info" ? Level::waiting : Level::unmet;
}

std::optional<Level> level_if_true(Polarity polarity, const Condition& condition, Json entry) {
  const Tone reason = tone_of(condition.reason);
  switch (polarity) {
    case Polarity::essential: return Level::good;
    case Polarity::positive:
      if (condition.reason.empty() && tone_of(condition.message) == Tone::error)
        return Level::doubt;
      // The Ansible operator keeps Running=True, and tells of its work in the reason.
      return reason == Tone::busy ? Level::hint : Level::good;
    case Polarity::lacking: return level_of_lack(condition, entry);
    case Polarity::negative: return Level::error;
    case Polarity::doubtful: return reason == Tone::error ? Level::error : Level::doubt;
    // As in a Deployment, Progressing may stay True when the work is done.
    case Polarity::working: return reason == Tone::good ? Level::hint : Level::waiting;
    case Polarity::pausing: return Level::paused;
    case Polarity::unknown: break;
  }
  return reason == Tone::good ? std::optional(Level::hint) : std::nullopt;
}

std::optional<Level> level_if_false(Polarity polarity, const Condition& condition, Json entry) {
  switch (polarity) {
    case Polarity::essential: return level_of_lack(condition, entry);
    case Polarity::lacking:
    case Polarity::negative: return Level::hint;
    case Polarity::doubtful: return std::nullopt;
    default: break;
  }
  if (tone_of(condition.reason) == Tone::error && entry["severity"].text() != "Info")
    return Level::error;
  if (polarity == Polarity::working || polarity == Polarity::pausing) return std::nullopt;
  return Level::unclear;
}

std::optional<Level> level_of(const Condition& condition, Json entry) {
  const Polarity polarity = polarity_of(condition.type);
  // Some kinds list a condition only while it holds, and give it no status.
  if (condition.status == Truth::yes || !entry["status"])
    return level_if_true(polarity, condition, entry);
  if (condition.status == Truth::no) return level_if_false(polarity, condition, entry);
  if (polarity != Polarity::essential) return std::nullopt;
  if (source_of(condition.type) == Source::condition) return Level::unclear;
  return tone_of(condition.reason) == Tone::error ? Level::error : Level::waiting;
}

// Some kinds append a True condition for each state that they enter. Only the last one holds. In
// such a list a type repeats, or the types are the lower-case values of `state`.
bool is_log_of_states(const std::vector<Json>& entries, std::string_view state) {
  std::set<std::string_view> types;
  for (const Json entry : entries) {
    if (capture::read_condition("", entry).status != Truth::yes) return false;
    types.insert(entry["type"].text());
  }
  const auto is_lower_case = [](std::string_view type) {
    return capture::lower_case(type) == type;
  };
  return types.size() < entries.size() ||
         (entries.size() > 1 && capture::lower_case(state) == entries.back()["type"].text() &&
          std::ranges::all_of(types, is_lower_case));
}

// The conditions, which may be a list or a map, each with its type.
std::vector<std::pair<std::string, Json>> current_entries(Json block) {
  std::vector<Json> listed = block["conditions"].items();
  if (is_log_of_states(listed, block["state"].text())) {
    const auto time_of = [](Json entry) { return entry["lastTransitionTime"].time(); };
    listed = {time_of(listed.front()) > time_of(listed.back()) ? listed.front() : listed.back()};
  }
  std::vector<std::pair<std::string, Json>> entries;
  for (const Json entry : listed) {
    std::string type = entry["type"].scalar();
    if (std::ranges::count(entries, type, &std::pair<std::string, Json>::first) == 0)
      entries.emplace_back(std::move(type), entry);
  }
  for (const auto& [type, entry] : block["conditions"].members()) {
    if (entry.is_object()) entries.emplace_back(type, entry);
  }
  return entries;
}

}  // namespace

std::vector<Sign> condition_signs(Json block) {
  std::vector<Sign> signs;
  for (const auto& [type, entry] : current_entries(block)) {
    const Condition condition = capture::read_condition(type, entry);
    const std::optional<Level> level = level_of(condition, entry);
    if (!level || type.empty()) continue;
    const std::string_view status = name_of(entry["status"] ? condition.status : Truth::yes);
    const bool needs_reason = condition.reason.empty() && *level > Level::good;
    signs.push_back({.level = *level,
                     .source = source_of(type),
                     .label = fmt::format("{} is {}", type, status),
                     .reason = needs_reason ? fmt::format("{}={}", type, status) : condition.reason,
                     .message = condition.message,
                     .since = condition.last_transition});
  }
  return signs;
}

}  // namespace recount::incident
