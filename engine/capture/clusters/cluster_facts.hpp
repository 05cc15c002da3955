#pragma once

// What the sources of an import reveal about the clusters that they come from.

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/capture/kube/observation.hpp"

namespace recount::capture {

// How much a piece of evidence proves, from the least to the most. Evidence that two segments come
// from one cluster counts unless evidence of at least the same strength says that they do not.
enum class Strength : std::uint8_t {
  // Folders that have files of the same names, as when each cluster was dumped into its own.
  same_folder,
  same_file,
  // An Event names an object, or a Pod names a Node.
  mention,
  // Lists of Nodes, lifetimes of other objects, a recording's server, or a Node's labels.
  circumstance,
  // A bundle, or a uid that is just the object's name, as in data that someone has made up.
  presumption,
  node_lifetime,
  // The uid of an object or of its owner, or a journal.
  shared_uid,
  cluster_version,
  // The uid of a Namespace that cannot be deleted, or a log's label.
  identity,
};

// Something that a cluster has one value of.
struct ClusterMark {
  Strength strength{};
  std::string type;  // a phrase for the user, such as "kube-system has the uid"
  std::string value;
  // Whether the value is just an object's name, so that two clusters may well share it.
  bool is_made_up = false;

  auto operator<=>(const ClusterMark&) const = default;
};

// The evidence of a segment that can be summed over several segments.
struct ClusterTraits {
  std::set<ClusterMark> marks;
  Time oldest = Time::max();  // the earliest creationTimestamp
  Time newest = Time::min();
  std::optional<Time> installed;  // from a dumped object that was created at install
  bool has_long_lived_object = false;
  bool has_cluster_version = false;  // the object itself, and not only a reference to it
  bool has_namespaced_object = false;
  bool has_node = false;
  bool is_in_target = false;  // some of it is in the journal that is being appended to
  bool is_in_sources = false;

  void merge(const ClusterTraits& other);
};

// The Nodes in one dump, watch or recording.
struct NodeListing {
  bool has_several = false;
  bool has_control_plane = false;
  Time oldest = Time::max();  // `Time::min()` if a Node has no creationTimestamp
  std::string first_name;     // in alphabetical order
  std::map<std::string, std::string> common_labels;
};

using SegmentNumber = std::uint32_t;

// The records that are taken to come from one cluster without any evidence: those of one list, or
// those in the rest of a file that have the same cluster label.
struct Segment {
  std::string file;
  ListId list{};
  std::string journal;  // the journal that it was read from, if any
  bool is_labelled = false;
  bool is_user_input = false;    // it belongs to whichever cluster is read
  bool has_other_kinds = false;  // besides Nodes
  ClusterTraits traits;
  std::optional<NodeListing> nodes;
  Time second_newest = Time::min();

  // The file or journal that the user gave.
  [[nodiscard]] const std::string& source() const { return journal.empty() ? file : journal; }
  // The newest time in the segment, unless that time is far ahead of all the others.
  [[nodiscard]] Time last_seen() const;
};

// Evidence that two segments come from different clusters.
struct ClusterConflict {
  Strength strength{};
  SegmentNumber first = 0;
  SegmentNumber second = 0;
  std::string reason;  // a clause about `first`
};

struct ClusterFacts {
  using Segments = std::vector<SegmentNumber>;  // in ascending order

  std::vector<Segment> segments;
  // Evidence that the segments in a set come from one cluster.
  std::map<Strength, std::set<Segments>> links;
  // The sets that a Node's name links. They count only if several clusters show their Nodes.
  std::set<Segments> node_name_links;
  std::vector<ClusterConflict> conflicts;
  // The number of objects that appear in exactly these segments.
  std::map<Segments, std::uint64_t> objects;
  // For each segment that itself holds more than one cluster, the evidence of that.
  std::map<SegmentNumber, std::string> mixed;
};

}  // namespace recount::capture
