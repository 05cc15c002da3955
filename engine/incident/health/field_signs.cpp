// Reads the fields of a status other than its conditions: phases, error messages, flags and counts.

#include <algorithm>
#include <iterator>

#include <fmt/core.h>

#include "engine/capture/kube/object.hpp"
#include "engine/capture/redaction/characters.hpp"
#include "engine/incident/health/sign.hpp"
#include "engine/incident/health/tone.hpp"
#include "engine/incident/specs/superseded_entries.hpp"

namespace recount::incident {
namespace {

using capture::first_present;
using capture::Json;
using capture::redaction::WordSet;
using Level = Sign::Level;
using Source = Sign::Source;

// What a member of a status holds, judging by its key.
enum class KeyRole : std::uint8_t {
  other,
  main_state,   // phase, state, status, health
  other_state,  // backupState
  past_state,   // lastOperationStatus, lastError
  error,        // failureMessage, errors
  flag,         // ready, readyToUse
  ratio,        // tasksReady, which may be "2/3"
  ignored,      // about the past, about what is wanted, or copied from another system
};

KeyRole role_of_key(std::string_view key) {
  static const WordSet ignored(
      "last previous prev old history desired target requested expected next proposed "
      "deprecated conditions");
  static const WordSet states("phase state status health result compliant");
  static const WordSet errors("error errors err failure");
  static const WordSet texts("message messages msg reason description");
  static const WordSet flags(
      "ready readyToUse available healthy succeeded success pass synced valid");
  static const WordSet main_prefixes("current health overall printable display");
  const std::vector<std::string> words = words_in(key);
  if (words.empty()) return KeyRole::ignored;
  if (words.front() == "last" && (states.has(words.back()) || errors.has(words.back())))
    return KeyRole::past_state;
  if (key == "atProvider" || ignored.has(words.front()) || ignored.has(words.back()))
    return KeyRole::ignored;
  if (flags.has(key)) return KeyRole::flag;
  if (states.has(words.back())) {
    const bool is_main = words.size() == 1 || main_prefixes.has(words.front());
    return is_main ? KeyRole::main_state : KeyRole::other_state;
  }
  const bool is_error = errors.has(words.back()) || (words.size() > 1 && texts.has(words.back()) &&
                                                     errors.has(words[words.size() - 2]));
  if (is_error) return KeyRole::error;
  return words.back() == "ready" || words.back() == "replicas" ? KeyRole::ratio : KeyRole::other;
}

std::string message_in(Json block) {
  return std::string(first_present({block["message"], block["statusMessage"], block["phaseReason"],
                                    block["description"], block["msg"], block["lastMessage"],
                                    block["details"], block["info"]})
                         .text());
}

bool is_one_word(std::string_view text) {
  return !text.empty() && text.find(' ') == std::string_view::npos;
}

std::optional<Level> level_of_state(std::string_view value, bool is_main) {
  switch (tone_of(value)) {
    case Tone::error: return Level::error;
    case Tone::paused: return Level::paused;
    case Tone::busy: return Level::waiting;
    case Tone::unmet: return is_main ? Level::unmet : Level::doubt;
    case Tone::warning: return Level::doubt;
    case Tone::good: return is_main ? Level::good : Level::hint;
    case Tone::unwanted:
    case Tone::none: break;
  }
  if (value.empty()) return std::nullopt;
  if (!is_main) return Level::unclear;
  // A controller that writes a sentence there usually has something to complain of.
  return capture::lower_case(value) == "unknown" || !is_one_word(value) ? Level::doubt
                                                                        : Level::unclear;
}

// The reason of a state that is a sentence.
std::string_view reason_for(Level level) {
  if (level == Level::error) return "Failed";
  if (level == Level::paused) return "Paused";
  return level <= Level::good ? "Ready" : "NotReady";
}

std::optional<Sign> state_sign(Json block, const std::string& path, std::string_view value,
                               bool is_main) {
  const std::optional<Level> level = level_of_state(value, is_main);
  if (!level) return std::nullopt;
  Sign sign{.level = *level,
            .source = is_main ? Source::main_field : Source::other_field,
            .label = fmt::format("{} is {}", path, value),
            .reason = std::string(value),
            .message = message_in(block),
            .since = block["lastTransitionTime"].time()};
  if (*level == Level::unmet && capture::lower_case(value).ends_with("ready"))
    sign.source = Source::ready_condition;
  const std::string_view reason = block["reason"].text();
  if (sign.message.empty() && !is_one_word(reason)) sign.message = reason;
  if (!is_one_word(value)) {
    sign.message = sign.message.empty() ? sign.reason : sign.reason + ": " + sign.message;
    sign.reason = reason_for(*level);
  }
  if (is_one_word(reason)) sign.reason = reason;
  return sign;
}

// The text of an error, which may be a string, an object with a message, or a list of either.
std::string error_text(Json value) {
  if (const std::vector<Json> items = value.items(); !items.empty()) value = items.front();
  std::string text = value.is_object() ? message_in(value) : std::string(value.text());
  static const WordSet blanks("none nil null false ok 0");
  // "No errors found" is no error. A longer text is one, even if it has a word such as "ready".
  constexpr std::size_t max_words = 4;
  const bool says_all_is_well = tone_of(text) == Tone::good && words_in(text).size() <= max_words;
  return blanks.has(capture::lower_case(text)) || says_all_is_well ? "" : text;
}

std::optional<Sign> error_sign(Json block, const std::string& path, Json value) {
  const std::string text = error_text(value);
  if (text.empty()) return std::nullopt;
  const std::string_view reason =
      first_present({block["failureReason"], block["errorReason"], value["reason"]}).text();
  return Sign{.level = Level::error,
              .source = Source::error_field,
              .label = path + " is set",
              .reason = std::string(is_one_word(reason) ? reason : "Failed"),
              .message = text == reason ? "" : text};
}

Sign bare_error_sign(Json status, std::string_view key) {
  const std::string_view reason = status["reason"].text();
  return {.level = Level::error,
          .source = Source::other_field,
          .label = fmt::format("status.{} is {}", key, status[key].text()),
          .reason = std::string(is_one_word(reason) ? reason : "Failed"),
          .message = message_in(status)};
}

// A failure of the last operation may or may not still matter.
std::optional<Sign> past_failure_sign(const std::string& path, std::string_view value) {
  if (tone_of(value) != Tone::error) return std::nullopt;
  return Sign{.level = Level::doubt,
              .source = Source::other_field,
              .label = fmt::format("{} is {}", path, value),
              .reason = "LastOperationFailed"};
}

std::optional<Sign> ratio_sign(const std::string& path, std::string_view value) {
  const std::size_t slash = value.find('/');
  const auto is_number = [](std::string_view text) {
    return capture::redaction::consists_of(text, capture::redaction::is_digit);
  };
  if (slash == std::string_view::npos || !is_number(value.substr(0, slash)) ||
      !is_number(value.substr(slash + 1)))
    return std::nullopt;
  if (value.substr(0, slash) == value.substr(slash + 1))
    return Sign{.level = Level::hint, .source = Source::other_field, .reason = "AllReady"};
  return Sign{.level = Level::doubt,
              .source = Source::other_field,
              .label = fmt::format("{} is {}", path, value),
              .reason = "NotAllReady"};
}

std::optional<Sign> flag_sign(Json block, const std::string& path, Json value) {
  const std::string text = capture::lower_case(value.scalar());
  if (text != "true" && text != "false") return ratio_sign(path, text);
  Sign sign{.level = Level::good,
            .source = text == "true" ? Source::other_field : Source::main_field,
            .label = fmt::format("{} is {}", path, text),
            .reason = "Ready"};
  if (text == "true") return sign;
  sign.message = message_in(block);
  const bool is_error =
      tone_of(sign.message) == Tone::error || tone_of(block["reason"].text()) == Tone::error;
  sign.level = path.ends_with("healthy") || path.ends_with("pass") ? Level::unmet : Level::waiting;
  if (is_error) sign.level = Level::error;
  sign.reason = is_one_word(block["reason"].text()) ? block["reason"].text() : "NotReady";
  return sign;
}

// NOLINTBEGIN(misc-no-recursion): each call lowers `depth`
void add_field_signs(Json block, const std::string& path, bool is_main, int depth,
                     std::vector<Sign>& signs) {
  for (const auto& [key, value] : block.members()) {
    const KeyRole role = role_of_key(key);
    if (role == KeyRole::other || role == KeyRole::ignored) continue;
    const std::string own_path = fmt::format("{}.{}", path, key);
    const bool is_main_state = is_main && role == KeyRole::main_state;
    std::optional<Sign> sign;
    if (role == KeyRole::error) {
      sign = error_sign(block, own_path, value);
    } else if (role == KeyRole::flag) {
      sign = flag_sign(block, own_path, value);
    } else if (role == KeyRole::ratio) {
      sign = ratio_sign(own_path, value.text());
    } else if (role == KeyRole::past_state) {
      sign = past_failure_sign(own_path, value.text());
    } else if (!value.is_object()) {
      sign = state_sign(block, own_path, value.text(), is_main_state);
    } else if (depth > 0) {
      add_field_signs(value, own_path, is_main_state, depth - 1, signs);
    }
    if (sign) signs.push_back(std::move(*sign));
  }
}

void add_signs_of_parts(Json block, const std::string& path, int depth, PartSigns& signs);

void add_signs_of_part(Json part, const std::string& path, int depth, PartSigns& signs) {
  if (!part.is_object()) return;
  for (Sign& sign : condition_signs(part)) {
    sign.label = fmt::format("In {}, {}", path, sign.label);
    sign.source = Source::condition;
    signs.conditions.push_back(std::move(sign));
  }
  add_field_signs(part, path, true, 0, signs.fields);
  if (depth > 0) add_signs_of_parts(part, path, depth - 1, signs);
}

void add_signs_of_parts(Json block, const std::string& path, int depth, PartSigns& signs) {
  for (const auto& [key, value] : block.members()) {
    if (!value.is_object() && !value.is_array()) continue;
    const KeyRole role = role_of_key(key);
    if (role == KeyRole::ignored || role == KeyRole::past_state) continue;
    const std::string own_path = fmt::format("{}.{}", path, key);
    add_signs_of_part(value, own_path, depth, signs);
    const std::vector<Json> items = value.items();
    const std::vector<bool> superseded = superseded_entries(items);
    for (std::size_t index = 0; index < items.size(); ++index) {
      if (superseded[index]) continue;
      const Json item = items[index];
      const Json name = first_present({item["name"], item["parentRef"]["name"]});
      const std::string item_path =
          fmt::format("{}[{}]", own_path, name.is_text() ? name.scalar() : std::to_string(index));
      add_signs_of_part(item, item_path, depth, signs);
    }
  }
}
// NOLINTEND(misc-no-recursion)

std::optional<Sign> replica_sign(Json object) {
  const Json status = object["status"];
  const std::optional<std::int64_t> wanted =
      first_present({status["desiredNumberScheduled"], status["desiredReplicas"],
                     object["spec"]["replicas"], status["replicas"]})
          .integer();
  const std::optional<std::int64_t> ready =
      first_present({status["availableReplicas"], status["readyReplicas"], status["numberReady"]})
          .integer();
  if (!wanted || !ready) return std::nullopt;
  if (*ready >= *wanted)
    return Sign{.level = Level::hint, .source = Source::other_field, .reason = "AllReady"};
  return Sign{.level = Level::waiting,
              .source = Source::other_field,
              .label = "Its replicas are not all ready",
              .reason = "ReplicasNotReady",
              .message = fmt::format("{} of {} replicas are ready.", *ready, *wanted)};
}

}  // namespace

std::vector<Sign> field_signs(Json status) {
  std::vector<Sign> signs;
  add_field_signs(status, "status", true, 1, signs);
  return signs;
}

std::vector<Sign> label_signs(Json object) {
  std::vector<Sign> signs;
  for (const auto& [key, value] : object["metadata"]["labels"].members()) {
    const KeyRole role = role_of_key(key);
    const bool is_state = role == KeyRole::main_state || role == KeyRole::other_state;
    if (!is_state || tone_of(value.text()) != Tone::error) continue;
    signs.push_back({.level = Level::doubt,
                     .source = Source::other_field,
                     .label = fmt::format("The label {} is {}", key, value.text()),
                     .reason = "FailureInLabel"});
  }
  return signs;
}

std::vector<Sign> fallback_signs(Json object) {
  std::vector<Sign> signs;
  if (std::optional<Sign> replicas = replica_sign(object)) signs.push_back(std::move(*replicas));
  const Json status = object["status"];
  for (const char* key : {"reason", "message"}) {
    if (tone_of(status[key].text()) == Tone::error) signs.push_back(bare_error_sign(status, key));
  }
  return signs;
}

PartSigns part_signs(Json status) {
  PartSigns signs;
  add_signs_of_parts(status, "status", 2, signs);
  return signs;
}

}  // namespace recount::incident
