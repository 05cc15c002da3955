#include "engine/kinds/crossplane/adapter/readiness_checks.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "engine/capture/kube/object.hpp"
#include "engine/incident/specs/field_pattern.hpp"

namespace recount::crossplane {
namespace {

using capture::Json;
using incident::is_hidden_text;

// A missing condition counts as Unknown.
CheckResult match_condition(const std::string& type, Truth wanted, Json object) {
  const Json entry = capture::condition_entry(object, type);
  const Condition found = capture::read_condition(type, entry);
  if (!entry) {
    return {truth(wanted == Truth::unknown), fmt::format("has no {} condition", type),
            object["metadata"]["creationTimestamp"].time()};
  }
  return {truth(found.status == wanted),
          fmt::format("has {}={}{}", type, name_of(found.status),
                      found.last_transition ? " since " + format_time(*found.last_transition) : ""),
          found.last_transition};
}

// The API server's defaults for a matchCondition are Ready and True.
std::pair<std::string, Truth> wanted_condition(Json check) {
  const Json match = check["matchCondition"];
  return {match["type"] ? match["type"].scalar() : "Ready",
          match["status"] ? capture::read_condition("", match).status : Truth::yes};
}

// The value that a check of a field asks for, as JSON. It is empty for an unknown type of check.
std::string wanted_value(Json check) {
  const std::string_view type = check["type"].text();
  if (type == "MatchTrue") return "true";
  if (type == "MatchFalse") return "false";
  if (type == "MatchInteger") return check["matchInteger"] ? check["matchInteger"].scalar() : "0";
  std::string quoted;
  if (type == "MatchString") capture::append_quoted(quoted, check["matchString"].scalar());
  return quoted;
}

// A field has no time of its own, but cannot have changed after the object's last write.
std::optional<Time> last_write(Json object) {
  std::optional<Time> last;
  for (const Json manager : object["metadata"]["managedFields"].items())
    last = std::max(last, manager["time"].time());
  return last;
}

std::optional<Json> find_field(const std::string& path, Json object) {
  if (path.empty() || is_hidden_text(path)) return std::nullopt;
  std::string unquoted = path;
  std::erase_if(unquoted, [](char letter) { return letter == '\'' || letter == '"'; });
  try {
    return incident::FieldPattern(unquoted).find({{object}, {object}}).value;
  } catch (const incident::PatternError&) {
    return std::nullopt;
  }
}

CheckResult match_field(Json check, Json object) {
  const std::string path = check["fieldPath"].scalar();
  const std::optional<Json> field = find_field(path, object);
  const bool only_exists = check["type"].text() == "NonEmpty";
  const std::string wanted = wanted_value(check);
  if (!field || (!only_exists && wanted.empty()))
    return {.facts = "has a readiness check that cannot be read"};
  if (!*field) return {Truth::no, "has no " + path, last_write(object)};
  if (only_exists) return {Truth::yes, "has " + path, last_write(object)};
  const std::string value = field->json();
  if (is_hidden_text(value) || is_hidden_text(wanted))
    return {.facts = "has a readiness check of " + path + ", whose value is hidden"};
  return {truth(value == wanted),
          fmt::format("has {}={}{}", path, value, value == wanted ? "" : " and not " + wanted),
          last_write(object)};
}

CheckResult run_check(Json check, Json object) {
  const std::string_view type = check["type"].text();
  if (type == "None") return {Truth::yes, "exists", object["metadata"]["creationTimestamp"].time()};
  if (type != "MatchCondition") return match_field(check, object);
  const auto [condition, status] = wanted_condition(check);
  if (is_hidden_text(condition)) return {.facts = "has a readiness check that cannot be read"};
  return match_condition(condition, status, object);
}

}  // namespace

CheckResult check_ready_condition(Json object) {
  return match_condition("Ready", Truth::yes, object);
}

CheckResult run_checks(Json checks, Json object) {
  std::optional<CheckResult> all;
  for (const Json check : checks.items()) {
    CheckResult result = run_check(check, object);
    if (result.ready == Truth::no) return result;
    if (!all || result.ready == Truth::unknown) {
      all = std::move(result);
    } else if (all->ready == Truth::yes) {
      all->facts += " and " + result.facts;
      all->since = all->since && result.since ? std::max(all->since, result.since) : std::nullopt;
    }
  }
  return all ? *all : check_ready_condition(object);
}

bool has_custom_checks(Json checks) {
  return std::ranges::any_of(checks.items(), [](Json check) {
    return check["type"].text() != "MatchCondition" ||
           wanted_condition(check) != std::pair<std::string, Truth>("Ready", Truth::yes);
  });
}

}  // namespace recount::crossplane
