#include "engine/capture/object.hpp"

#include <algorithm>
#include <set>

namespace recount::capture {

std::string group_of(std::string_view api_version) {
  const std::size_t slash = api_version.find('/');
  return slash == std::string_view::npos ? "" : std::string(api_version.substr(0, slash));
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

std::string plural_of(std::string_view kind) {
  const std::string word = lower_case(kind);
  if (word == "endpoints") return "endpoints";
  if (word.ends_with('s') || word.ends_with('x') || word.ends_with("ch") || word.ends_with("sh")) {
    return word + "es";
  }
  const bool consonant_y =
      word.size() > 1 && word.ends_with('y') &&
      std::string_view("aeiou").find(word[word.size() - 2]) == std::string::npos;
  return consonant_y ? word.substr(0, word.size() - 1) + "ies" : word + 's';
}

bool is_deleting(Json object) { return static_cast<bool>(object["metadata"]["deletionTimestamp"]); }

Json controller_of(Json object) {
  for (const Json owner : object["metadata"]["ownerReferences"].items()) {
    if (owner["controller"].is_true()) return owner;
  }
  return {};
}

std::vector<std::pair<std::string, Json>> condition_entries(Json object) {
  std::vector<std::pair<std::string, Json>> entries;
  std::set<std::string_view> seen;
  const auto add = [&](std::string_view key, Json entry) {
    const std::string_view type = entry["type"].text().empty() ? key : entry["type"].text();
    if (!type.empty() && seen.insert(type).second) entries.emplace_back(type, entry);
  };
  const Json conditions = object["status"]["conditions"];
  for (const Json entry : conditions.items()) add("", entry);
  for (const auto& [key, entry] : conditions.members()) add(key, entry);
  return entries;
}

Condition read_condition(std::string type, Json entry) {
  const std::string status = lower_case(entry["status"].scalar());
  return {
      .type = std::move(type),
      .status = status == "true" || status == "false" ? truth(status == "true") : Truth::unknown,
      .reason = entry["reason"].scalar(),
      .message = entry["message"].scalar(),
      .observed_generation = entry["observedGeneration"].integer(),
      .last_transition = entry["lastTransitionTime"].time()};
}

std::vector<Condition> read_conditions(Json object) {
  std::vector<Condition> conditions;
  for (auto& [type, entry] : condition_entries(object)) {
    conditions.push_back(read_condition(std::move(type), entry));
  }
  return conditions;
}

}  // namespace recount::capture
