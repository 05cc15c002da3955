#include "engine/incident/health/tone.hpp"

#include <algorithm>
#include <span>

#include "engine/capture/redaction/characters.hpp"

namespace recount::incident {
namespace {

namespace ascii = capture::redaction;
using ascii::WordSet;

Tone tone_of_word(std::string_view word, bool is_sentence) {
  static const WordSet errors(
      "fail fails failed failing failure failures error errors errored err exception degraded "
      "unhealthy invalid stalled stuck broken crash crashed crashing crashloop crashloopbackoff "
      "rejected refused denied forbidden unauthorized aborted exceeded unrecoverable unreachable "
      "unschedulable unable cannot couldn fatal faulted misconfigured unsuccessful corrupt "
      "corrupted noncompliant timedout notfound malformed");
  // In a sentence these are often harmless, as in "waiting with a timeout of 5m".
  static const WordSet error_labels(
      "timeout backoff conflict conflicted conflicts lost expired critical violation violations "
      "mismatch bad abnormal");
  static const WordSet pauses(
      "paused pausing suspended stopped hibernated hibernating hibernation halted");
  static const WordSet unwanted("disabled skipped unmanaged unused");
  static const WordSet busy(
      "pending progressing progress inprogress waiting awaiting wait queued submitted reconciling "
      "updating upgrading creating provisioning initializing initialising installing deploying "
      "starting restarting stopping scaling resizing migrating applying syncing building preparing "
      "processing configuring restoring recovering promoting finalizing finalising issuing rolling "
      "replacing deleting terminating retrying scheduling bootstrapping connecting expanding "
      "importing cloning modifying rebalancing unpacking validating verifying ongoing");
  static const WordSet unmet(
      "unavailable unready notready missing insufficient incomplete disconnected offline "
      "unresolved unbound outofsync canceled cancelled blocked");
  static const WordSet good(
      "ready running healthy available active succeeded success successful successfully complete "
      "completed bound deployed synced synchronized established installed provisioned ok valid "
      "validated accepted applied created reconciled compliant online operational stable done "
      "finished exists initialized connected issued programmed admitted passed configured resolved "
      "released promoted published provided");
  if (errors.has(word) || (!is_sentence && error_labels.has(word))) return Tone::error;
  if (pauses.has(word)) return Tone::paused;
  if (unwanted.has(word)) return Tone::unwanted;
  if (busy.has(word)) return Tone::busy;
  if (unmet.has(word)) return Tone::unmet;
  if (word == "warn" || word == "warning") return Tone::warning;
  return good.has(word) ? Tone::good : Tone::none;
}

// These words say something only if they are the whole text. "Down" does, and "ScaleDown" does not.
Tone tone_of_lone_word(std::string_view word) {
  if (word == "red" || word == "down") return Tone::error;
  if (word == "yellow") return Tone::unmet;
  if (word == "new") return Tone::busy;
  return word == "green" || word == "up" ? Tone::good : Tone::none;
}

Tone tone_of_pair(std::string_view first, std::string_view second) {
  static const WordSet refusals("found exist allowed permitted authorized valid compliant");
  static const WordSet needs(
      "required needed applicable configured enabled requested supported used managed");
  if (first == "not" || first == "non") {
    if (refusals.has(second)) return Tone::error;
    if (needs.has(second)) return Tone::unwanted;
  }
  const auto is = [&](std::string_view one, std::string_view other) {
    return first == one && second == other;
  };
  if (is("no", "such") || is("timed", "out") || is("could", "not") || is("can", "not") ||
      is("can", "t") || is("back", "off") || is("already", "exists") || is("rolled", "back"))
    return Tone::error;
  if (is("to", "zero")) return Tone::paused;
  if (is("setting", "up") || is("is", "being")) return Tone::busy;
  if (is("of", "sync") || is("of", "date")) return Tone::unmet;
  return is("in", "sync") || is("to", "date") ? Tone::good : Tone::none;
}

bool ends_in_negation(std::span<const std::string> words) {
  static const WordSet negations("no not non without never 0");
  static const WordSet fillers("yet be been all fully any up");
  while (!words.empty() && (fillers.has(words.back()) || words.back() == "to"))
    words = words.first(words.size() - 1);
  return !words.empty() && negations.has(words.back());
}

Tone negated(Tone tone) {
  if (tone == Tone::good) return Tone::unmet;
  return tone == Tone::error || tone == Tone::warning ? Tone::good : Tone::none;
}

// Whether a part of a sentence is a name, a path or quoted, and so not the controller's own word.
bool is_quoted_or_name(std::string_view part) {
  if (part.starts_with('"') || part.starts_with('\'')) return true;
  const std::size_t mark = part.find_first_of("-/._");
  return mark != std::string_view::npos && ascii::is_alnum(ascii::char_at(part, mark + 1));
}

std::vector<std::string> words_in_sentence(std::string_view text) {
  std::vector<std::string> words;
  while (!text.empty()) {
    const std::string_view part = ascii::take_until(text, " \n");
    if (is_quoted_or_name(part)) {
      words.emplace_back();
    } else {
      std::ranges::move(words_in(part), std::back_inserter(words));
    }
  }
  return words;
}

}  // namespace

std::vector<std::string> words_in(std::string_view text) {
  std::vector<std::string> words;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (!ascii::is_alnum(text[at])) continue;
    const char before = ascii::char_at(text, at - 1);
    const bool starts_word =
        !ascii::is_alnum(before) ||
        (ascii::is_upper(text[at]) &&
         (!ascii::is_upper(before) || ascii::is_lower(ascii::char_at(text, at + 1))));
    if (starts_word) words.emplace_back();
    words.back() += ascii::to_lower(text[at]);
  }
  return words;
}

Tone tone_of(std::string_view text) {
  const bool is_sentence = ascii::includes(text, " ");
  const std::vector<std::string> words = is_sentence ? words_in_sentence(text) : words_in(text);
  Tone strongest = words.size() == 1 ? tone_of_lone_word(words.front()) : Tone::none;
  for (std::size_t at = 0; at < words.size(); ++at) {
    Tone tone = at > 0 ? tone_of_pair(words[at - 1], words[at]) : Tone::none;
    const std::size_t start = tone != Tone::none ? at - 1 : at;
    if (tone == Tone::none) tone = tone_of_word(words[at], is_sentence);
    strongest =
        std::max(strongest, ends_in_negation(std::span(words).first(start)) ? negated(tone) : tone);
  }
  return strongest;
}

}  // namespace recount::incident
