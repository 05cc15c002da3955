#include "engine/kinds/observed/adapter/backend.hpp"

#include <algorithm>
#include <array>
#include <ranges>
#include <set>

#include <fmt/format.h>

#include "engine/capture/kube/field_path.hpp"
#include "engine/capture/kube/newest_time.hpp"
#include "engine/capture/kube/object.hpp"
#include "engine/incident/query/links.hpp"
#include "engine/incident/why/changes.hpp"

namespace recount::observed {
namespace {

using namespace incident;
using capture::Json;
using State = Backend::State;

// The kinds whose Pods are meant to keep serving.
constexpr auto serving_kinds = std::to_array<std::string_view>(
    {"apps/Deployment", "apps/StatefulSet", "apps/DaemonSet", "argoproj.io/Rollout",
     "apps.openshift.io/DeploymentConfig", "/ReplicationController"});

std::string labels_text(Json labels, Json keys) {
  std::vector<std::string> pairs;
  for (const auto& [key, wanted] : keys.members()) {
    pairs.push_back(labels[key] ? fmt::format("{}={}", key, labels[key].scalar())
                                : fmt::format("no label {}", key));
  }
  return fmt::format("{}", fmt::join(pairs, ","));
}

bool has_matching_template(const RawObject& workload, Json selector) {
  return selector_matches(selector, workload["spec"]["template"]["metadata"]["labels"]);
}

std::optional<Time> last_write(const RawObject& raw) {
  return raw->source == capture::CaptureType::dump ? capture::newest_time(raw.object())
                                                   : raw->stamp.known();
}

bool wants_no_pods(const ResourceView& workload) {
  const RawObject raw = workload.raw_object();
  return workload.derived().desired == 0 || raw["spec"]["replicas"].integer() == 0 ||
         raw["status"]["desiredNumberScheduled"].integer() == 0;
}

// Adds the names and the numbers of the ports.
void add_declared_ports(const RawObject& pod, std::set<std::string>& declared) {
  for (const char* list : {"initContainers", "containers"}) {
    for (const Json container : pod["spec"][list].items()) {
      for (const Json port : container["ports"].items())
        declared.insert({port["name"].scalar(), port["containerPort"].scalar()});
    }
  }
  declared.erase("");
}

// Inspects one Service.
class BackendInspection {
 public:
  explicit BackendInspection(const ResourceView& service)
      : service_(service), raw_(service.raw_object()), selector_(raw_["spec"]["selector"]) {}

  Backend run() && {
    if (selector_.members().empty() || raw_["spec"]["type"].text() == "ExternalName") return {};
    for (const Link& link : links_from(service_)) {
      if (!link.resource) continue;
      if (link.meaning == Meaning::selects) add_pod(*link.resource);
      if (link.meaning == Meaning::manages) add_slice(*link.resource);
    }
    if (!ready_pods_.empty()) {
      check_ports();
    } else if (!has_ready_endpoint_) {
      backend_.since = std::max(backend_.since, last_write(raw_));
      find_workloads();
      explain_lack_of_pods();
    }
    return std::move(backend_);
  }

 private:
  void add_pod(const ResourceView& pod) {
    const Status status = pod.derived();
    if (status.is_in("Succeeded") || status.is_in("Failed")) return;
    if (status.health == Health::current) return ready_pods_.push_back(pod);
    has_unknown_pod_ |= status.health == Health::unknown;
    if (status.health != Health::terminating) add_workload(topmost_owner(pod));
  }

  void add_slice(const ResourceView& slice) {
    const RawObject raw = slice.raw_object();
    if (slice.may_be_stale()) return;
    has_slice_ = true;
    const Json trigger =
        raw["metadata"]["annotations"]["endpoints.kubernetes.io/last-change-trigger-time"];
    backend_.since = std::max({backend_.since, last_write(raw), trigger.time()});
    backend_.has_served |= capture::generation_of(raw.object()) > 1 ||
                           creation_time(raw) > later_by(creation_time(raw_).value_or(Time::max()),
                                                         std::chrono::seconds(10));
    has_endpoint_port_ |= !raw["ports"].items().empty();
    raw.cite(backend_.evidence, to_string(slice.name()));
    for (const Json endpoint : raw["endpoints"].items()) {
      const Json ready = endpoint["conditions"]["ready"];
      has_ready_endpoint_ |= !ready || ready.is_true();
      has_endpoint_ = true;
    }
  }

  void add_workload(const ResourceView& workload) {
    if (std::ranges::count(backend_.workloads, workload.incarnation(),
                           &ResourceView::incarnation) == 0)
      backend_.workloads.push_back(workload);
  }

  void find_workloads() {
    has_pods_ = !backend_.workloads.empty();
    for (const std::string_view kind : serving_kinds) {
      for (const ResourceView& workload : service_.cluster().list(kind, service_.name().space)) {
        if (has_matching_template(workload.raw_object(), selector_)) add_workload(workload);
      }
    }
  }

  void conclude(State state, std::string explanation) {
    backend_.state = state;
    backend_.explanation = std::move(explanation);
  }

  void explain_lack_of_pods() {
    const std::vector<ResourceView>& workloads = backend_.workloads;
    backend_.suspects = {{service_.name(), {"spec.selector"}}};
    if (!has_pods_ && !workloads.empty() && std::ranges::all_of(workloads, wants_no_pods)) {
      for (const ResourceView& workload : workloads)
        backend_.suspects.push_back({workload.name(), {"spec.replicas"}});
      return conclude(State::scaled_to_zero,
                      kind_and_name(workloads.front().name()) + " is scaled to zero.");
    }
    const auto is_healthy = [](const ResourceView& workload) {
      return workload.derived().health == Health::current && !wants_no_pods(workload);
    };
    if (!has_slice_ && (has_unknown_pod_ || std::ranges::any_of(workloads, is_healthy))) {
      // The capture lacks the Pods, and what owns them is no worry.
      backend_.state = has_unknown_pod_ ? State::unknown : State::serving;
    } else if (!workloads.empty() || has_endpoint_) {
      conclude(State::waiting, "None of its Pods is ready.");
    } else if (!find_deleted_workload()) {
      explain_selector();
    }
  }

  bool find_deleted_workload() {
    const ClusterView& cluster = service_.cluster();
    for (const std::string_view kind : serving_kinds) {
      for (const Name& name :
           cluster.archive().names_in(make_name(kind, service_.name().space, ""))) {
        const auto entries = cluster.archive().observations_of(name, Sequence::last);
        const RawObject removal = removal_of(cluster, name);
        if (!removal || entries.size() < 2 ||
            !has_matching_template(
                cluster.archive().whole_version(name, entries.end()[-2].sequence), selector_))
          continue;
        backend_.suspects.push_back({.name = name});
        backend_.since = std::max(backend_.since, removal->stamp.known());
        conclude(State::misconfigured,
                 kind_and_name(name) + ", whose Pods it selected, was deleted.");
        return true;
      }
    }
    return false;
  }

  // Whether the Pod looks like one that the selector was meant to match.
  [[nodiscard]] bool is_near_miss(const ResourceView& pod, Json labels) const {
    const auto pairs = selector_.members();
    const auto is_met = [&](const auto& pair) {
      return labels[pair.first] && labels[pair.first].scalar() == pair.second.scalar();
    };
    const auto is_similar = [&](const auto& pair) {
      const std::string has = labels[pair.first].scalar();
      const std::string wanted = pair.second.scalar();
      return !has.empty() && (has.starts_with(wanted) || wanted.starts_with(has));
    };
    // An operator moves a role among its Pods, and at times none has it.
    const auto is_unmet_role = [&](const auto& pair) {
      return pair.first.find("role") != std::string_view::npos && !is_met(pair);
    };
    if (!backend_.has_served && std::ranges::any_of(pairs, is_unmet_role)) return false;
    return topmost_owner(pod).name().name == service_.name().name ||
           (pairs.size() > 1 && std::ranges::count_if(pairs, is_met) + 1 == std::ssize(pairs)) ||
           std::ranges::all_of(pairs, is_similar);
  }

  void explain_selector() {
    const ClusterView& cluster = service_.cluster();
    const bool was_edited =
        std::ranges::any_of(changes_of(cluster, service_.name()), [&](const ObjectChange& change) {
          return change.touches(backend_.suspects.front().fields) &&
                 !change.may_be_of_other_fields(backend_.suspects.front().fields);
        });
    std::string text = "Its selector " + labels_text(selector_, selector_) + " matches no Pod.";
    for (const ResourceView& pod : cluster.list("/Pod", service_.name().space)) {
      const RawObject raw = pod.raw_object();
      const Json labels = raw["metadata"]["labels"];
      const std::string_view phase = raw["status"]["phase"].text();
      // A Pod that another Service selects has been told apart on purpose, as a primary is.
      if (phase == "Succeeded" || phase == "Failed" || !is_near_miss(pod, labels) ||
          (!was_edited && !linked_to(pod, "/Service").empty()))
        continue;
      const Name owner = topmost_owner(pod).name();
      Suspect& suspect = backend_.suspects.emplace_back(Suspect{.name = owner});
      for (const auto& [key, value] : selector_.members())
        suspect.fields.push_back(capture::append_key(
            owner == pod.name() ? "metadata.labels" : "template.metadata.labels", key));
      raw.cite(backend_.evidence, "a Pod that it just misses");
      return conclude(
          State::misconfigured,
          fmt::format("{} {} {} {}.", text,
                      (owner == pod.name() ? "" : "The Pods of ") + kind_and_name(owner),
                      owner == pod.name() ? "has" : "have", labels_text(labels, selector_)));
    }
    if (!has_slice_) {
      backend_.state = State::unknown;
      return;
    }
    conclude(was_edited ? State::misconfigured : State::abandoned, std::move(text));
  }

  // A Pod need not declare the ports that it listens on, so a number that no Pod declares is a
  // fault only if somebody changed the Service to it. A name must be declared.
  void check_ports() {
    constexpr std::size_t max_pods = 20;
    const std::vector<Json> ports = raw_["spec"]["ports"].items();
    const auto target_of = [](Json port) {
      return capture::first_present({port["targetPort"], port["port"]});
    };
    std::set<std::string> declared;
    const auto is_declared = [&](Json port) { return declared.contains(target_of(port).scalar()); };
    if (ports.empty()) return;
    for (const ResourceView& pod : ready_pods_ | std::views::take(max_pods)) {
      const RawObject raw = pod.raw_object();
      add_declared_ports(raw, declared);
      if (raw->content == capture::Content::fragment || std::ranges::any_of(ports, is_declared))
        return;
    }
    const Name owner = topmost_owner(ready_pods_.front()).name();
    const std::vector<Suspect> suspects{{service_.name(), {".targetPort"}}, {owner, {".ports"}}};
    const bool is_named =
        std::ranges::none_of(ports, [&](Json port) { return bool(target_of(port).integer()); });
    if (is_named ? has_endpoint_port_ : declared.empty() || !was_target_port_edited(declared))
      return;
    backend_.suspects = suspects;
    backend_.since = std::max(backend_.since, last_write(raw_));
    conclude(State::wrong_port,
             fmt::format("It sends requests to the targetPort {}, and the Pods of {} declare {}.",
                         target_of(ports.front()).scalar(), kind_and_name(owner),
                         declared.empty() ? "no port"
                                          : fmt::format("only {}", fmt::join(declared, " and "))));
  }

  [[nodiscard]] bool was_target_port_edited(const std::set<std::string>& declared) const {
    static const std::vector<std::string> field{".targetPort"};
    static const std::vector<std::string> ports{"spec.ports"};
    const auto left_declared_port = [&](const FieldChange& change) {
      return change.path.ends_with(".targetPort") && declared.contains(change.from.value_or(""));
    };
    return std::ranges::any_of(
        changes_of(service_.cluster(), service_.name()), [&](const ObjectChange& change) {
          return std::ranges::any_of(change.edit.fields, left_declared_port) ||
                 (change.type == ObjectChange::Type::managed_write && change.touches(field) &&
                  !change.may_be_of_other_fields(ports));
        });
  }

  ResourceView service_;
  RawObject raw_;
  Json selector_;
  Backend backend_;
  std::vector<ResourceView> ready_pods_;
  bool has_pods_ = false;
  bool has_unknown_pod_ = false;
  bool has_slice_ = false;
  bool has_endpoint_ = false;
  bool has_endpoint_port_ = false;
  bool has_ready_endpoint_ = false;
};

}  // namespace

Backend inspect_backend(const ResourceView& service) { return BackendInspection(service).run(); }

}  // namespace recount::observed
