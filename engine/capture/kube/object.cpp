#include "engine/capture/kube/object.hpp"

#include <algorithm>
#include <limits>
#include <set>

namespace recount::capture {
namespace {

constexpr std::int64_t max_count = std::numeric_limits<std::int32_t>::max();

// Visits each condition with its type. The conditions may be a list, or a map by type.
void each_condition(Json status, auto visit) {
  const auto add = [&](std::string_view key, Json entry) {
    const std::string_view type = entry["type"].text();
    if (!type.empty() || !key.empty()) visit(type.empty() ? key : type, entry);
  };
  const Json conditions = status["conditions"];
  conditions.each_item([&](Json entry) { add("", entry); });
  conditions.each_member(add);
}

std::vector<std::pair<std::string, Json>> entries_in(Json status) {
  std::vector<std::pair<std::string, Json>> entries;
  std::set<std::string_view> seen;
  each_condition(status, [&](std::string_view type, Json entry) {
    if (seen.insert(type).second) entries.emplace_back(type, entry);
  });
  return entries;
}

}  // namespace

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

Json first_present(std::initializer_list<Json> candidates) {
  const auto* found =
      std::ranges::find_if(candidates, [](Json candidate) { return bool(candidate); });
  return found != candidates.end() ? *found : Json();
}

std::int64_t read_count(Json number, std::int64_t fallback) {
  return std::clamp<std::int64_t>(number.integer().value_or(fallback), 0, max_count);
}

bool is_wrong_typed_number(Json number) { return number && !number.integer(); }

std::optional<std::int64_t> read_replicas(Json object, std::int64_t absent) {
  const Json spec = object["spec"];
  const Json replicas = spec["replicas"];
  if ((spec && !spec.is_object()) || (replicas && replicas.integer().value_or(-1) < 0))
    return std::nullopt;
  return read_count(replicas, absent);
}

std::optional<Generation> generation_of(Json object) {
  const std::optional<Generation> generation = object["metadata"]["generation"].integer();
  return generation > 0 && generation < max_count * max_count ? generation : std::nullopt;
}

bool is_core_event(const Name& name) {
  return name.kind == "Event" && (name.group.empty() || name.group == "events.k8s.io");
}

bool is_deleting(Json object) { return static_cast<bool>(object["metadata"]["deletionTimestamp"]); }

bool has_finalizers(const Name& name, Json object) {
  const bool is_namespace = name.group.empty() && name.kind == "Namespace";
  return !object["metadata"]["finalizers"].items().empty() ||
         (is_namespace && !object["spec"]["finalizers"].items().empty());
}

bool is_deletion_complete(const Name& name, Json object) {
  if (!is_deleting(object) || has_finalizers(name, object)) return false;
  // The API server gives every other kind a grace period, if only of 0.
  const bool has_none =
      (name.group.empty() && name.kind == "Namespace") ||
      (name.group == "apiextensions.k8s.io" && name.kind == "CustomResourceDefinition");
  return has_none || object["metadata"]["deletionGracePeriodSeconds"].integer() == 0;
}

std::chrono::seconds termination_grace_period(Json pod) {
  constexpr std::int64_t default_seconds = 30;
  return std::chrono::seconds(
      read_count(pod["spec"]["terminationGracePeriodSeconds"], default_seconds));
}

std::map<std::string, std::string> shared_labels(std::map<std::string, std::string> labels,
                                                 Json others) {
  std::map<std::string, std::string> shared;
  others.each_member([&](std::string_view key, Json value) {
    if (labels.empty()) return;
    auto label = labels.extract(std::string(key));
    if (label && value && label.mapped() == value.scalar()) shared.insert(std::move(label));
  });
  return shared;
}

Json controller_of(Json object) {
  for (const Json owner : object["metadata"]["ownerReferences"].items()) {
    if (owner["controller"].is_true()) return owner;
  }
  return {};
}

std::vector<std::pair<std::string, Json>> condition_entries(Json object) {
  return entries_in(object["status"]);
}

Json condition_entry(Json object, std::string_view type) {
  std::optional<Json> first;
  each_condition(object["status"], [&](std::string_view entry_type, Json entry) {
    if (!first && entry_type == type) first = entry;
  });
  return first.value_or(Json());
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
  return read_status_conditions(object["status"]);
}

std::vector<Condition> read_status_conditions(Json status) {
  std::vector<std::pair<std::string, Json>> entries = entries_in(status);
  std::vector<Condition> conditions;
  conditions.reserve(entries.size());
  for (auto& [type, entry] : entries) {
    conditions.push_back(read_condition(std::move(type), entry));
  }
  return conditions;
}

std::optional<Status> read_reported_status(Json object) {
  Status report{.generation = object["status"]["observedGeneration"].integer(),
                .conditions = read_conditions(object)};
  return report == Status() ? std::nullopt : std::optional(std::move(report));
}

}  // namespace recount::capture
