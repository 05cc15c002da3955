// Why an install or an update is not done, from the ClusterVersion down to its operators.
#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "engine/capture/kube/object.hpp"
#include "engine/kinds/release/adapter/status_detail.hpp"
#include "engine/kinds/release/machine/hearsay.hpp"
#include "engine/kinds/release/adapter/analysis.hpp"
#include "engine/kinds/release/adapter/nodes.hpp"
#include "engine/kinds/release/machine/pass.hpp"

namespace recount::release {
namespace {

using namespace std::chrono_literals;
using namespace incident;

// As long as the cluster-version operator itself allows.
Duration patience_with(std::string_view operator_name) {
  return operator_name == "machine-config" ? 90min : 30min;
}

// A host's is driven, and has no report.
Status word_of(const Subject& subject) {
  return subject.reported().conditions.empty() ? subject.derived() : subject.reported();
}

// Operator

const Condition* complaint_of(const Status& said) {
  const Condition* outage = condition_that(said, "Available", Truth::no);
  const Condition* degraded = condition_that(said, "Degraded", Truth::yes);
  if (outage == nullptr || degraded == nullptr) return outage != nullptr ? outage : degraded;
  return outage->last_transition <= degraded->last_transition ? outage : degraded;
}

bool has_been_reached(const Subject& component) {
  for (const Subject& parent : component.parents()) {
    const Data* version = parent.data<ClusterVersion>();
    const std::string& name = component.name().name;
    if (version == nullptr || version->pass.mode != Mode::updating ||
        !version->operators.contains(name))
      continue;
    const ClusterOperator::Summary& seen = version->operators.at(name);
    const std::optional<std::size_t> gate = position_of_gate(version->payload, name);
    return seen.version() == version->target.version ||
           (gate && version->pass.fates[*gate] != Fate::blocked) ||
           (seen.has("Progressing", Truth::yes) && !version->history.empty() &&
            seen.condition("Progressing")->last_transition > version->history.front().started);
  }
  return true;
}

void add_operands(const Subject& component, Diagnosis& diagnosis) {
  const Scene& scene = component.scene();
  const Exhibit seen = component.exhibit();
  for (const capture::Json related : seen["status"]["relatedObjects"].items()) {
    if (related["resource"].text() != "namespaces") continue;
    const std::string space = related["name"].scalar();
    for (const char* kind : {"apps/Deployment", "apps/DaemonSet", "apps/StatefulSet"})
      std::ranges::copy(scene.all(kind, space), std::back_inserter(diagnosis.leads));
    // A static Pod belongs to its Node.
    for (const Subject& pod : scene.all("/Pod", space)) {
      const std::vector<Subject> owners = pod.parents();
      if (owners.empty() || owners.front().name().kind == "Node") diagnosis.leads.push_back(pod);
    }
  }
  if (component.name().name != "machine-config") return;
  for (const Subject& pool : scene.all(pool_kind)) {
    if (!pool.exhibit()["spec"]["paused"].is_true()) diagnosis.leads.push_back(pool);
  }
}

void diagnose_operator(const Subject& component, Diagnosis& diagnosis) {
  const Status said = word_of(component);
  const Condition* complaint = complaint_of(said);
  const Condition* progress = condition_that(said, "Progressing", Truth::yes);
  if (complaint == nullptr && progress == nullptr) return;
  Trouble trouble = trouble_of(complaint != nullptr ? *complaint : *progress);
  trouble.likeness = component.name().name;
  if (complaint == nullptr) {
    trouble.weight = Weight::delay;
    trouble.patience = patience_with(component.name().name);
  } else {
    trouble.weight = has_been_reached(component) ? Weight::symptom : Weight::late_symptom;
    // One with a single Pod is out for a moment whenever that moves.
    if (progress != nullptr && !said.is_true("Degraded")) trouble.patience = 2min;
  }
  diagnosis.troubles.push_back(std::move(trouble));
  // A Node that several of its conditions blame is merged later.
  for (const Condition* condition : {condition_that(said, "Available", Truth::no),
                                     condition_that(said, "Degraded", Truth::yes)}) {
    if (condition != nullptr) follow_blame(component.scene(), *condition, diagnosis);
  }
  add_operands(component, diagnosis);
}

// Version

Trouble refused_write(const Subject& version, const Data& data, const Fault& fault) {
  constexpr std::size_t farthest_back = 10'000;
  Trouble trouble{.reason = fault.reason,
                  .message = to_string(fault.task) + ": " + fault.detail,
                  .since = fault.since,
                  .stands_alone = true};
  if (auto cause = probable_cause(data, fault)) trouble.remarks.push_back(std::move(*cause));
  const Evidence& evidence = version.scene().evidence();
  for (const auto& entry : evidence.about(version.name(), version.scene().through()) |
                               std::views::reverse | std::views::take(farthest_back)) {
    if (entry.source != capture::Source::log) continue;
    const Exhibit line = evidence.open(entry);
    if (line["text"].text().find(fault.task.name) == std::string_view::npos) continue;
    line.cite(trouble.evidence, "the last that the log says of it");
    break;
  }
  return trouble;
}

void add_refusals(const Subject& version, const Data& data, Diagnosis& diagnosis) {
  std::vector<Fault> faults = data.pass.faults;
  if (data.history.empty())
    std::ranges::transform(data.refusals, std::back_inserter(faults), fault_of);
  for (const Fault& fault : faults) {
    if (!fault.is_of_gate()) diagnosis.troubles.push_back(refused_write(version, data, fault));
  }
}

void add_failure(const Data& data, const Condition& failing, Diagnosis& diagnosis) {
  const std::set<std::string> named = operators_named(failing.message);
  const bool have_recovered = !named.empty() && std::ranges::all_of(named, [&](const auto& name) {
    return data.operators.contains(name) &&
           complaint_of({.conditions = data.operators.at(name).conditions}) == nullptr;
  });
  if (have_recovered && failing.message.find("updating") == std::string::npos) {
    diagnosis.limits.push_back(
        fmt::format("it reports Failing=True for {}, which are healthy by their own reports; "
                    "`recount audit` tells whether that is only lag",
                    fmt::join(named, ", ")));
  } else if (!named.empty() || diagnosis.troubles.empty()) {
    diagnosis.troubles.push_back(trouble_of(failing));
    diagnosis.troubles.back().stands_alone = named.empty();
  }
}

// It is late when no operator has begun or ended its work for long.
Trouble waiting(const Data& data, const Condition& progressing) {
  Trouble trouble = trouble_of(progressing);
  trouble.weight = Weight::delay;
  trouble.patience = patience_with("");
  if (progressing.reason.empty()) trouble.reason = name_of(data.pass.mode);
  for (const auto& [name, seen] : data.operators) {
    if (const Condition* progress = seen.condition("Progressing"))
      trouble.since = std::max(trouble.since, progress->last_transition);
    if (seen.has("Progressing", Truth::yes))
      trouble.patience = std::max(trouble.patience, patience_with(name));
  }
  // With no operator in sight, nothing shows how long the present wait has been.
  if (data.operators.empty()) trouble.patience = 3h;
  return trouble;
}

std::optional<Edit> last_update(const Subject& version, const History& history) {
  if (history.size() < 2 || !history[0].started) return std::nullopt;
  const Exhibit seen = version.exhibit();
  const auto [manager, time] = last_manager(seen.object(), "spec");
  const bool is_its = time && std::chrono::abs(*time - *history[0].started) < 5min;
  Edit edit{
      .name = version.name(),
      .stamp = {*history[0].started, Timing::measured},
      .author = is_its ? manager : "",
      .summary = fmt::format("{} update from {} to {} began",
                             seen["spec"]["desiredUpdate"]["force"].is_true() ? "a forced" : "an",
                             history[1].version, history[0].version)};
  seen.cite(edit.evidence, "its history");
  return edit;
}

void diagnose_version(const Subject& version, Diagnosis& diagnosis) {
  const Data& data = *version.data<ClusterVersion>();
  const Status said = word_of(version);
  diagnosis.is_cluster_wide = true;
  diagnosis.edit = last_update(version, data.history);
  diagnosis.leads = version.children();
  std::ranges::copy(version.scene().all(pool_kind), std::back_inserter(diagnosis.leads));
  add_refusals(version, data, diagnosis);
  if (const Condition* failing = condition_that(said, "Failing", Truth::yes))
    add_failure(data, *failing, diagnosis);
  if (const Condition* rejection = condition_that(said, "ReleaseAccepted", Truth::no)) {
    diagnosis.troubles.push_back(trouble_of(*rejection));
    diagnosis.troubles.back().stands_alone = true;
  }
  const Condition* progressing = condition_that(said, "Progressing", Truth::yes);
  if (progressing != nullptr && diagnosis.troubles.empty())
    diagnosis.troubles.push_back(waiting(data, *progressing));
  if (diagnosis.troubles.empty()) return;
  if (data.operators.empty()) {
    diagnosis.limits.emplace_back("its ClusterOperators are not in the capture");
  } else if (version.scene().all("/Node").empty()) {
    diagnosis.limits.emplace_back("its Nodes are not in the capture");
  }
}

}  // namespace

std::vector<Diagnoser> diagnosers() {
  return {{{&ClusterVersion::definition}, diagnose_version},
          {{&ClusterOperator::definition}, diagnose_operator},
          {{.kind = pool_kind}, diagnose_pool},
          {{.kind = "/Node"}, diagnose_node_update}};
}

}  // namespace recount::release
