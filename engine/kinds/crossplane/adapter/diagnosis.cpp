// Why something is not ready, from a claim down to its managed resources.
#include <algorithm>

#include <fmt/core.h>

#include <recount/kinds/claim.hpp>

#include "engine/kinds/crossplane/adapter/judgement.hpp"

namespace recount::crossplane {
namespace {

using namespace std::chrono_literals;
using namespace incident;

// While it is paused or failing, its Ready says nothing of the present.
std::optional<Trouble> own_trouble(const Common& common, const Status& said) {
  const Condition* unsynced = condition_that(said, "Synced", Truth::no);
  const bool says_paused = unsynced != nullptr && unsynced->reason == "ReconcilePaused";
  if (says_paused || (common.seen && common.seen->paused)) {
    return Trouble{.reason = "ReconcilePaused",
                   .message = "It is paused, so nothing is applied and its Ready is frozen.",
                   .since = says_paused ? unsynced->last_transition : std::nullopt,
                   .weight = said.is_true("Ready") ? Weight::remnant : Weight::fault,
                   .stands_alone = true};
  }
  if (unsynced == nullptr) return std::nullopt;
  Trouble trouble = trouble_of(*unsynced);
  trouble.stands_alone = true;
  if (said.is_true("Ready"))
    trouble.remarks.emplace_back("It is still Ready, but the last change was not applied.");
  if (unsynced->message.find("cannot determine creation result") != std::string::npos) {
    trouble.remarks.emplace_back(
        "A creation was begun and its result never recorded, so it will not be tried again until "
        "someone checks.");
  }
  return trouble;
}

// A managed resource cannot be applied until those that it refers to are ready. A reference gives
// no kind, so they are looked for among its siblings.
void follow_references(const Subject& managed, Trouble& trouble, Diagnosis& diagnosis) {
  if (trouble.message.find("cannot resolve references") == std::string::npos) return;
  trouble.weight = Weight::symptom;
  const Exhibit seen = managed.exhibit();
  std::set<std::string> names;
  for (const auto& [path, value] : leaves_of(seen["spec"]["forProvider"])) {
    if (path.ends_with(".name") && path.find("Ref") != std::string::npos) names.insert(value);
  }
  for (const Subject& parent : managed.parents()) {
    for (const Subject& sibling : parent.children()) {
      if (names.contains('"' + sibling.name().name + '"') && !sibling.reported().is_true("Ready"))
        diagnosis.leads.push_back(sibling);
    }
  }
}

void diagnose(const Subject& subject, Diagnosis& diagnosis) {
  const Common& common = *common_of(subject);
  const Status derived = subject.derived();
  const Status& said = common.seen ? subject.reported() : derived;
  diagnosis.leads = subject.children();
  if (const std::optional<Trouble> own = own_trouble(common, said))
    return follow_references(subject, diagnosis.troubles.emplace_back(*own), diagnosis);
  if (common.deleting) return diagnosis.troubles.push_back(slow_deletion(subject, 10min));
  if (said.is_true("Ready") && condition_that(derived, "Ready", Truth::no) == nullptr) return;

  const auto missing = std::ranges::count_if(
      common.references.value_or(std::vector<Reference>()),
      [&](const Reference& reference) { return !subject.scene().find(reference.name); });
  if (missing > 0)
    diagnosis.limits.push_back(
        fmt::format("the capture lacks {} of the resources it names", missing));
  const Condition* ready = (said.is_true("Ready") ? derived : said).condition("Ready");
  Trouble trouble = ready != nullptr
                        ? trouble_of(*ready)
                        : Trouble{.reason = "NotReady", .message = "It has no Ready condition."};
  if (subject.data<Managed>() == nullptr) trouble.weight = Weight::symptom;
  for (const Subject& child : wrongly_listed(subject)) {
    trouble.remarks.push_back(to_string(child.name()) + " has become ready since this report.");
    trouble.patience = 5min;
  }
  diagnosis.troubles.push_back(std::move(trouble));
}

}  // namespace

const Common* common_of(const Subject& subject) {
  if (const auto* managed = subject.data<Managed>()) return &managed->common;
  if (const auto* composite = subject.data<Composite>()) return &composite->common;
  const auto* claim = subject.data<Claim>();
  return claim != nullptr ? &claim->common : nullptr;
}

// "Unready resources: a, b, and c" has their names in the composition.
std::vector<Subject> wrongly_listed(const Subject& composite) {
  constexpr std::string_view prefix = "Unready resources:";
  const Condition* ready = condition_that(composite.reported(), "Ready", Truth::no);
  if (ready == nullptr || !ready->message.starts_with(prefix)) return {};
  const std::string list = ready->message.substr(prefix.size()) + ',';
  std::vector<Subject> children = composite.children();
  std::erase_if(children, [&](const Subject& child) {
    if (!child.reported().is_true("Ready")) return true;
    const std::string role =
        child.exhibit()["metadata"]["annotations"]["crossplane.io/composition-resource-name"]
            .scalar();
    return role.empty() || (list.find(' ' + role + ',') == std::string::npos &&
                            list.find(' ' + role + " and ") == std::string::npos);
  });
  return children;
}

std::vector<Diagnoser> diagnosers() {
  return {{{&Claim::definition}, diagnose},
          {{&Composite::definition}, diagnose},
          {{&Managed::definition}, diagnose}};
}

}  // namespace recount::crossplane
