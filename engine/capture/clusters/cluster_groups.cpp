#include "engine/capture/clusters/cluster_groups.hpp"

#include <algorithm>
#include <filesystem>
#include <numeric>
#include <ranges>

#include <fmt/core.h>

#include "engine/capture/clusters/bundle_times.hpp"

namespace recount::capture {
namespace {

// Disjoint sets of segments. The root of a set is its lowest number.
class SegmentSets {
 public:
  explicit SegmentSets(std::size_t size) : parents_(size) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  SegmentNumber root(SegmentNumber segment) {
    while (parents_[segment] != segment) segment = parents_[segment] = parents_[parents_[segment]];
    return segment;
  }

  void join(SegmentNumber first, SegmentNumber second) {
    const auto [low, high] = std::minmax({root(first), root(second)});
    parents_[high] = low;
  }

 private:
  std::vector<SegmentNumber> parents_;
};

// Whether the Nodes may be all that the cluster had. A single Node is more likely all that its
// reader may see, or the one that was asked for, unless it comes with the rest of a small cluster.
bool may_list_all_nodes(const Segment& segment) {
  return segment.nodes && (segment.nodes->has_several || segment.has_other_kinds ||
                           (segment.nodes->has_control_plane && bundle_root(segment.file)));
}

// Whether one cluster could hardly have replaced all the Nodes of one list by those of the other.
bool are_of_one_period(const Segment& first, const Segment& second) {
  if (first.nodes->oldest > second.last_seen() || second.nodes->oldest > first.last_seen())
    return false;
  const auto is_single_worker = [](const Segment& segment) {
    return !segment.nodes->has_several && !segment.nodes->has_control_plane;
  };
  if (!is_single_worker(first) && !is_single_worker(second)) return true;
  constexpr std::chrono::minutes heartbeat_interval(5);
  const auto [earlier, later] = std::minmax({first.last_seen(), second.last_seen()});
  return later <= later_by(earlier, heartbeat_interval);
}

// Whether label selectors could have cut both lists from the Nodes of one cluster.
bool may_be_node_selections(const Segment& first, const Segment& second) {
  const auto is_plain_list = [](const Segment& segment) {
    return !segment.has_other_kinds && !bundle_root(segment.file);
  };
  const auto zone_of = [](const Segment& segment) {
    const auto& labels = segment.nodes->common_labels;
    const auto zone = labels.find("topology.kubernetes.io/zone");
    return zone == labels.end() ? "" : zone->second;
  };
  if (!is_plain_list(first) && !is_plain_list(second)) return false;
  if (first.nodes->has_control_plane && second.nodes->has_control_plane)
    return zone_of(first) != zone_of(second);
  return first.nodes->common_labels != second.nodes->common_labels;
}

std::string day_of(Time time) {
  const std::string text = format_time(time);
  return text.substr(0, text.find('T'));
}

// Explains why objects that name no ClusterVersion are not from the OpenShift cluster `cluster`.
// Returns empty text if their times do not show that.
std::string mismatch_with_install(const ClusterTraits& objects, const ClusterTraits& cluster) {
  // Longer than an install takes, and longer than a live cluster goes without writing a timestamp.
  constexpr std::chrono::days tolerance(1);
  const auto is_long_before = [&](Time early, Time late) {
    return later_by(early, tolerance) < late;
  };
  if (cluster.oldest == Time::max() || objects.newest == Time::min()) return "";
  if (objects.installed && (is_long_before(*objects.installed, cluster.oldest) ||
                            is_long_before(cluster.oldest, *objects.installed))) {
    return fmt::format("its cluster was installed on {}, and not on {}", day_of(*objects.installed),
                       day_of(cluster.oldest));
  }
  if (!objects.has_long_lived_object) return "";
  if (is_long_before(objects.newest, cluster.oldest)) {
    return fmt::format("it ends on {}, and the other cluster was installed on {}",
                       day_of(objects.newest), day_of(cluster.oldest));
  }
  if (!is_long_before(cluster.newest, objects.oldest)) return "";
  return fmt::format(
      "all its objects were created on or after {}, and the other cluster was last seen on {}",
      day_of(objects.oldest), day_of(cluster.newest));
}

bool names_cluster_version(const ClusterTraits& traits) {
  return std::ranges::any_of(traits.marks, [](const ClusterMark& mark) {
    return mark.strength == Strength::cluster_version;
  });
}

// The values of each type of mark that is at least as strong as `least`.
std::map<std::string_view, std::set<std::string_view>> mark_values(const ClusterTraits& traits,
                                                                   Strength least) {
  std::map<std::string_view, std::set<std::string_view>> values;
  for (const ClusterMark& mark : traits.marks) {
    if (mark.strength >= least) values[mark.type].insert(mark.value);
  }
  return values;
}

// Holds the state of one call of `group_by_cluster`.
class ClusterGrouper {
 public:
  explicit ClusterGrouper(ClusterFacts& facts) : facts_(&facts), sets_(facts.segments.size()) {
    for (SegmentNumber number = 0; const Segment& segment : facts.segments)
      traits_[number++] = segment.traits;
  }

  std::vector<ClusterGroup> run() {
    link_sources_and_marks();
    for (const Strength strength : {Strength::identity, Strength::cluster_version,
                                    Strength::shared_uid, Strength::presumption}) {
      join(strength);
    }
    compare_node_lists();
    compare_with_installs();
    join(Strength::circumstance);
    // Clusters often have Nodes of the same names. Only their own Nodes can show that these do not.
    if (std::ranges::count_if(traits_ | std::views::values, &ClusterTraits::has_node) > 1)
      facts_->links[Strength::mention].merge(facts_->node_name_links);
    join(Strength::mention);
    join(Strength::same_file);
    link_folders();
    join(Strength::same_folder);
    return groups();
  }

 private:
  using Roots = std::set<SegmentNumber>;

  void link_sources_and_marks() {
    BundleRoots bundles;
    for (const Segment& segment : facts_->segments) {
      if (segment.journal.empty()) bundles.add(segment.file);
    }
    std::map<std::pair<Strength, std::string>, ClusterFacts::Segments> sets;
    Roots target;
    for (SegmentNumber number = 0; number < facts_->segments.size(); ++number) {
      const Segment& segment = facts_->segments[number];
      if (segment.is_user_input) continue;
      if (segment.traits.is_in_target) {
        target.insert(number);
      } else if (!segment.journal.empty()) {
        sets[{Strength::shared_uid, segment.journal}].push_back(number);
      } else if (const std::optional<std::string> root = bundles.root_of(segment.file)) {
        sets[{Strength::presumption, *root}].push_back(number);
      } else {
        sets[{Strength::same_file, segment.file}].push_back(number);
      }
      for (const ClusterMark& mark : segment.traits.marks) {
        if (!mark.is_made_up) sets[{mark.strength, mark.type + ' ' + mark.value}].push_back(number);
      }
    }
    for (auto& [key, segments] : sets) facts_->links[key.first].insert(std::move(segments));
    // What the target holds cannot be taken apart again.
    merge(target);
  }

  void link_folders() {
    std::map<std::filesystem::path, std::set<std::filesystem::path>> folders_by_name;
    for (const Segment& segment : facts_->segments) {
      const std::filesystem::path path = segment.source();
      folders_by_name[path.filename()].insert(path.parent_path());
    }
    std::map<std::filesystem::path, ClusterFacts::Segments> folders;
    for (SegmentNumber number = 0; number < facts_->segments.size(); ++number) {
      const Segment& segment = facts_->segments[number];
      const std::filesystem::path path = segment.source();
      if (!segment.is_user_input && folders_by_name[path.filename()].size() > 1)
        folders[path.parent_path()].push_back(number);
    }
    for (ClusterFacts::Segments& segments : folders | std::views::values)
      facts_->links[Strength::same_folder].insert(std::move(segments));
  }

  void merge(const Roots& roots) {
    for (const SegmentNumber root : roots | std::views::drop(1)) {
      sets_.join(*roots.begin(), root);
      traits_[*roots.begin()].merge(traits_.extract(root).mapped());
    }
  }

  // Returns the type of a mark for which the groups have no value in common, if there is one.
  std::optional<std::string_view> differing_mark(const Roots& roots, Strength least) {
    std::map<std::string_view, std::set<std::string_view>> common;
    for (const SegmentNumber root : roots) {
      for (const auto& [type, values] : mark_values(traits_[root], least)) {
        auto& shared = common.try_emplace(type, values).first->second;
        std::erase_if(shared, [&own = values](auto value) { return !own.contains(value); });
        if (shared.empty()) return type;
      }
    }
    return std::nullopt;
  }

  // Joins what the links of one strength connect, wherever that agrees with all the conflicts of
  // at least that strength. The result does not depend on the order of the links.
  void join(Strength strength) {
    std::map<SegmentNumber, Roots> rivals;
    for (const ClusterConflict& conflict : facts_->conflicts) {
      const SegmentNumber first = sets_.root(conflict.first);
      const SegmentNumber second = sets_.root(conflict.second);
      if (conflict.strength >= strength && first != second) rivals[first].insert(second);
    }
    const auto can_merge = [&](const Roots& roots) {
      const auto has_rival = [&](SegmentNumber root) {
        return std::ranges::any_of(rivals[root], [&](auto rival) { return roots.contains(rival); });
      };
      return roots.size() > 1 && std::ranges::none_of(roots, has_rival) &&
             !differing_mark(roots, strength);
    };
    SegmentSets connected = sets_;
    for (const ClusterFacts::Segments& link : facts_->links[strength]) {
      Roots roots;
      for (const SegmentNumber segment : link) roots.insert(sets_.root(segment));
      if (!can_merge(roots)) continue;
      for (const SegmentNumber root : roots) connected.join(*roots.begin(), root);
    }
    std::map<SegmentNumber, Roots> components;
    for (const SegmentNumber root : traits_ | std::views::keys)
      components[connected.root(root)].insert(root);
    for (const Roots& roots : components | std::views::values) {
      if (can_merge(roots)) merge(roots);
    }
  }

  // Two lists of one cluster share a Node, unless all its Nodes were replaced between them.
  void compare_node_lists() {
    std::map<SegmentNumber, std::vector<SegmentNumber>> lists_by_root;
    for (SegmentNumber number = 0; number < facts_->segments.size(); ++number) {
      if (may_list_all_nodes(facts_->segments[number]))
        lists_by_root[sets_.root(number)].push_back(number);
    }
    for (const auto& [root, lists] : lists_by_root) {
      for (const auto& [other_root, other_lists] : lists_by_root) {
        if (root != other_root) compare_node_lists(lists, other_lists);
      }
    }
  }

  void compare_node_lists(const std::vector<SegmentNumber>& lists,
                          const std::vector<SegmentNumber>& other_lists) {
    for (const SegmentNumber number : lists) {
      for (const SegmentNumber other_number : other_lists) {
        const Segment& own = facts_->segments[number];
        const Segment& other = facts_->segments[other_number];
        if (!are_of_one_period(own, other) || may_be_node_selections(own, other)) continue;
        return facts_->conflicts.push_back(
            {Strength::circumstance, number, other_number,
             fmt::format("none of its Nodes, such as {}, is in another list of Nodes of that time",
                         own.nodes->first_name)});
      }
    }
  }

  void compare_with_installs() {
    for (const auto& [cluster_root, cluster] : traits_) {
      if (!names_cluster_version(cluster)) continue;
      for (const auto& [root, objects] : traits_) {
        if (names_cluster_version(objects)) continue;
        std::string reason = mismatch_with_install(objects, cluster);
        if (reason.empty()) continue;
        facts_->conflicts.push_back(
            {Strength::circumstance, root, cluster_root, std::move(reason)});
        facts_->conflicts.push_back({Strength::circumstance, cluster_root, root, ""});
      }
    }
  }

  std::vector<ClusterGroup> groups() {
    std::vector<ClusterGroup> groups;
    std::map<SegmentNumber, std::size_t> indexes;
    Roots marked;
    for (const auto& [root, traits] : traits_) {
      indexes[root] = groups.size();
      groups.push_back({.traits = traits});
      if (!traits.marks.empty()) marked.insert(root);
    }
    const auto index_of = [&](SegmentNumber segment) { return indexes[sets_.root(segment)]; };
    for (SegmentNumber number = 0; number < facts_->segments.size(); ++number)
      groups[index_of(number)].segments.push_back(number);
    for (const auto& [segments, count] : facts_->objects) {
      std::set<std::size_t> holders;
      for (const SegmentNumber segment : segments) holders.insert(index_of(segment));
      for (const std::size_t holder : holders) groups[holder].objects += count;
    }
    for (const SegmentNumber root : marked) {
      for (const SegmentNumber other : marked) {
        const auto type = differing_mark({root, other}, Strength::circumstance);
        if (!type) continue;
        const auto value_in = [&](SegmentNumber holder) {
          return *mark_values(traits_[holder], Strength::circumstance)[*type].begin();
        };
        groups[index_of(root)].rivals[index_of(other)] =
            fmt::format("{} {}, and not {}", *type, value_in(root), value_in(other));
      }
    }
    for (const ClusterConflict& conflict : facts_->conflicts) {
      const std::size_t own = index_of(conflict.first);
      const std::size_t other = index_of(conflict.second);
      if (own != other) groups[own].rivals.try_emplace(other, conflict.reason);
    }
    return groups;
  }

  ClusterFacts* facts_;
  SegmentSets sets_;
  std::map<SegmentNumber, ClusterTraits> traits_;  // of each set, by its root
};

}  // namespace

std::vector<ClusterGroup> group_by_cluster(ClusterFacts& facts) {
  return ClusterGrouper(facts).run();
}

}  // namespace recount::capture
