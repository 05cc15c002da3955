#include "engine/incident/specs/kind_spec.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "engine/capture/kube/object.hpp"
#include "engine/incident/specs/superseded_entries.hpp"

namespace recount::incident {
namespace {

// The first of the rule's conditions that the object, or the item of a `forEach`, has.
std::optional<Condition> wanted_condition(const HealthRule& rule, const FieldScope& scope) {
  const std::vector<Condition> conditions = capture::read_status_conditions(
      scope.item.path.empty() ? scope.item.value["status"] : scope.item.value);
  for (const auto& [type, status] : rule.conditions) {
    for (const Condition& condition : conditions) {
      if (condition.type == type && condition.status == status) return condition;
    }
  }
  return std::nullopt;
}

// The values that the rule is tried on.
std::vector<FoundField> current_items(const HealthRule& rule, const FoundField& whole) {
  std::vector<FoundField> items = rule.for_each.find_all({whole, whole});
  if (items.size() < 2) return items;
  std::vector<capture::Json> values(items.size());
  std::ranges::transform(items, values.begin(), &FoundField::value);
  const std::vector<bool> superseded = superseded_entries(values);
  std::vector<FoundField> current;
  for (std::size_t index = 0; index < items.size(); ++index) {
    if (!superseded[index]) current.push_back(std::move(items[index]));
  }
  return current;
}

ObservedHealth undecided_health(const TestOutcome& outcome) {
  if (outcome.result == TestOutcome::Result::not_number)
    return {.reason = "Malformed", .message = outcome.path + " has the wrong type."};
  return {
      .reason = hidden_value_reason,
      .message = fmt::format(
          "its health depends on {}, whose value is hidden; --keep-values keeps it", outcome.path)};
}

ObservedHealth verdict_of(const HealthRule& rule, const FieldScope& scope,
                          const std::optional<Condition>& condition) {
  ObservedHealth verdict{.health = rule.health,
                         .reason = rule.reason.fill(scope),
                         .message = rule.message.fill(scope),
                         .since = rule.since ? rule.since->find(scope).value.time() : std::nullopt,
                         .grace_period = rule.grace_period,
                         .names_error = rule.health == Health::failed && !rule.grace_period,
                         .is_paused = rule.is_paused};
  if (condition) {
    if (verdict.reason.empty()) verdict.reason = condition->reason;
    if (verdict.reason.empty() && rule.health != Health::current)
      verdict.reason = fmt::format("{}={}", condition->type, name_of(condition->status));
    if (verdict.message.empty()) verdict.message = condition->message;
    if (!verdict.since) verdict.since = condition->last_transition;
  }
  if (verdict.reason.empty() && rule.health != Health::current)
    verdict.reason = name_of(rule.health);
  return verdict;
}

}  // namespace

std::optional<ObservedHealth> health_by_spec(const KindSpec& spec, capture::Json object) {
  const FoundField whole{.value = object};
  for (const HealthRule& rule : spec.health) {
    for (FoundField& item : current_items(rule, whole)) {
      const FieldScope scope{whole, std::move(item)};
      const TestOutcome outcome = run_tests(rule.when, scope);
      if (outcome.result == TestOutcome::Result::fails) continue;
      const auto condition = rule.conditions.empty() ? std::nullopt : wanted_condition(rule, scope);
      if (!condition && !rule.conditions.empty()) continue;
      return outcome.result == TestOutcome::Result::holds ? verdict_of(rule, scope, condition)
                                                          : undecided_health(outcome);
    }
  }
  return std::nullopt;
}

}  // namespace recount::incident
