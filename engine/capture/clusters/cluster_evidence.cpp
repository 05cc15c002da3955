#include "engine/capture/clusters/cluster_evidence.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/core.h>

#include "engine/capture/kube/newest_time.hpp"
#include "engine/capture/kube/object.hpp"

namespace recount::capture {
namespace {

// The API server creates these Namespaces, and refuses to delete them.
constexpr auto permanent_namespaces =
    std::to_array<std::string_view>({"kube-system", "default", "kube-public"});
// The labels in which eksctl and AKS give a Node the name of its cluster.
constexpr auto cluster_name_labels = std::to_array<std::string_view>(
    {"alpha.eksctl.io/cluster-name", "kubernetes.azure.com/cluster"});

bool is_core(const Name& name, std::string_view kind) {
  return name.kind == kind && name.group.empty();
}

ClusterMark cluster_version_mark(const std::string& uid) {
  return {Strength::cluster_version, "the ClusterVersion has the uid", uid, uid == "version"};
}

void add_to_listing(Segment& segment, const Observation& node, Json metadata,
                    bool is_control_plane) {
  const Json labels = metadata["labels"];
  if (!segment.nodes) {
    segment.nodes = {.first_name = node.name.name};
    labels.each_member([&](std::string_view key, Json value) {
      segment.nodes->common_labels.emplace(key, value.scalar());
    });
  }
  NodeListing& nodes = *segment.nodes;
  nodes.has_several |= nodes.first_name != node.name.name;
  nodes.has_control_plane |= is_control_plane;
  nodes.oldest = std::min(nodes.oldest, metadata["creationTimestamp"].time().value_or(Time::min()));
  nodes.first_name = std::min(nodes.first_name, node.name.name);
  nodes.common_labels = shared_labels(std::move(nodes.common_labels), labels);
}

}  // namespace

void ClusterEvidence::begin_journal(std::string name, bool is_target) {
  journal_ = std::move(name);
  is_target_ = is_target;
  in_journal_.clear();
}

SegmentNumber ClusterEvidence::segment_of(const Observation& observation) {
  Numbers& numbers = journal_.empty() ? in_files_ : in_journal_;
  const auto key = std::tie(observation.file, observation.list, observation.cluster_label);
  if (const auto found = numbers.find(key); found != numbers.end()) return found->second;

  Segment segment{.file = observation.file,
                  .list = observation.list,
                  .journal = journal_,
                  .is_labelled = !observation.cluster_label.empty(),
                  .is_user_input = observation.source == CaptureType::user,
                  .traits = {.is_in_target = is_target_, .is_in_sources = !is_target_}};
  if (segment.is_labelled) {
    const std::string& label = observation.cluster_label;
    const std::size_t equals = label.find('=');
    segment.traits.marks.insert({Strength::identity,
                                 fmt::format("the log's {} is", label.substr(0, equals)),
                                 label.substr(equals + 1)});
  }
  facts_.segments.push_back(std::move(segment));
  return numbers[key] = static_cast<SegmentNumber>(facts_.segments.size() - 1);
}

SegmentNumber ClusterEvidence::add(const Observation& observation, Json body) {
  const SegmentNumber number = segment_of(observation);
  const Form form = observation.form;
  if (body && (form == Form::object || form == Form::event)) {
    add_object(number, observation, body);
  } else if (form == Form::watching) {
    if (const std::string server = body["server"].scalar(); !server.empty()) {
      facts_.segments[number].traits.marks.insert(
          {Strength::circumstance, "it was recorded from", server});
    }
    if (const std::string uid = body["identityUid"].scalar();
        !uid.empty() && body["identityResource"].text() == "namespaces") {
      facts_.segments[number].traits.marks.insert(
          {Strength::identity, "the Namespace kube-system has the uid", uid});
    }
  } else {
    sightings_.add_reference(number, ClusterSightings::Reference::owner, observation.name.name,
                             observation.uid);
    if (form == Form::removal && observation.name.kind == "ClusterVersion")
      removed_marks_.insert(observation.uid);
  }
  return number;
}

void ClusterEvidence::add_object(SegmentNumber number, const Observation& observation, Json body) {
  Segment& segment = facts_.segments[number];
  // A journal gives a dumped object the time of its dump, which may have come from another file.
  const bool is_redated = !journal_.empty() && observation.source == CaptureType::dump;
  const Time time =
      (is_redated ? newest_time(body) : observation.stamp.known()).value_or(Time::min());
  segment.second_newest = std::max(segment.second_newest, std::min(time, segment.traits.newest));
  segment.traits.newest = std::max(segment.traits.newest, time);
  if (!sightings_.add_object(number, observation, body, time)) return;

  segment.has_other_kinds |= !is_core(observation.name, "Node");
  if (const std::optional<Time> created = body["metadata"]["creationTimestamp"].time())
    segment.traits.oldest = std::min(segment.traits.oldest, *created);
  if (observation.name.space.empty()) {
    add_marks(number, observation, body);
  } else {
    segment.traits.has_namespaced_object = true;
  }
  add_references(number, observation, body);
}

void ClusterEvidence::add_marks(SegmentNumber number, const Observation& observation, Json body) {
  using enum ClusterFingerprint::Basis;
  Segment& segment = facts_.segments[number];
  ClusterTraits& traits = segment.traits;
  const Name& name = observation.name;
  const std::string& uid = observation.uid;
  const Json metadata = body["metadata"];
  const std::optional<ClusterFingerprint> fingerprint = adapters_->cluster_fingerprint(name, body);
  const auto has_basis = [&](ClusterFingerprint::Basis basis) {
    return fingerprint && fingerprint->basis == basis;
  };

  if (is_core(name, "Namespace") && !uid.empty() &&
      std::ranges::find(permanent_namespaces, name.name) != permanent_namespaces.end()) {
    traits.marks.insert({Strength::identity, fmt::format("the Namespace {} has the uid", name.name),
                         uid, uid == name.name});
  }
  if (has_basis(cluster_uid) && !fingerprint->cluster.empty()) {
    if (fingerprint->cluster == uid) {
      traits.marks.insert(cluster_version_mark(uid));
      traits.has_cluster_version = true;
    } else {
      cluster_references_.try_emplace(number, fingerprint->cluster);
    }
  }
  if (observation.source == CaptureType::dump) {
    const std::optional<Time> created = metadata["creationTimestamp"].time();
    if (has_basis(created_at_install)) traits.installed = std::max(traits.installed, created);
    traits.has_long_lived_object |= has_basis(long_lived) && created;
  }
  if (!is_core(name, "Node") || uid.empty()) return;
  traits.has_node = true;
  sightings_.add_reference(number, ClusterSightings::Reference::node_name, name.name, "");
  for (const std::string_view label : cluster_name_labels) {
    if (const std::string value = metadata["labels"][label].scalar(); !value.empty())
      traits.marks.insert({Strength::circumstance, fmt::format("a Node's {} is", label), value});
  }
  // An audit log shows only the Nodes that were written to.
  if (observation.source != CaptureType::audit)
    add_to_listing(segment, observation, metadata, has_basis(long_lived));
}

void ClusterEvidence::add_references(SegmentNumber number, const Observation& observation,
                                     Json body) {
  using enum ClusterSightings::Reference;
  body["metadata"]["ownerReferences"].each_item([&](Json reference) {
    sightings_.add_reference(number, owner, reference["name"].text(), reference["uid"].text());
  });
  if (observation.form == Form::event) {
    const Json subject = first_present({body["involvedObject"], body["regarding"]});
    sightings_.add_reference(number, event, subject["name"].text(), subject["uid"].text());
  } else if (is_core(observation.name, "Pod")) {
    sightings_.add_reference(number, node_name, body["spec"]["nodeName"].text(), "");
  }
}

void ClusterEvidence::find_mixed_marks(SegmentNumber number) {
  const ClusterMark* previous = nullptr;
  for (const ClusterMark& mark : facts_.segments[number].traits.marks) {
    // A ClusterVersion can be deleted, and its operator then creates another.
    if (mark.strength < Strength::cluster_version || removed_marks_.contains(mark.value)) continue;
    if (previous != nullptr && previous->type == mark.type)
      facts_.mixed[number] =
          fmt::format("{} {} and also {}", mark.type, previous->value, mark.value);
    previous = &mark;
  }
}

ClusterFacts ClusterEvidence::finish() {
  for (const auto& [number, uid] : cluster_references_) {
    ClusterTraits& traits = facts_.segments[number].traits;
    if (!traits.has_cluster_version) traits.marks.insert(cluster_version_mark(uid));
  }
  for (SegmentNumber number = 0; number < facts_.segments.size(); ++number)
    find_mixed_marks(number);
  sightings_.finish(facts_);
  return std::exchange(facts_, {});
}

}  // namespace recount::capture
