#include "engine/capture/clusters/cluster_choice.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include <fmt/format.h>

#include "engine/capture/clusters/bundle_times.hpp"
#include "engine/capture/clusters/cluster_error.hpp"
#include "engine/capture/clusters/cluster_groups.hpp"

namespace recount::capture {
namespace {

// The marks of a group, beginning with the one that best tells a person which cluster it is.
std::vector<ClusterMark> marks_by_preference(const ClusterGroup& group) {
  std::vector<ClusterMark> marks(group.traits.marks.begin(), group.traits.marks.end());
  std::ranges::stable_sort(marks, std::greater(), [](const ClusterMark& mark) {
    const bool is_uid = mark.type.ends_with("uid");
    return std::tuple(!is_uid, mark.strength, mark.type.find("kube-system") != std::string::npos);
  });
  return marks;
}

// Holds the state of one call of `choose_cluster`.
class ClusterChooser {
 public:
  ClusterChooser(ClusterFacts facts, ImportStats& stats)
      : facts_(std::move(facts)),
        groups_(group_by_cluster(facts_)),
        stats_(&stats),
        placements_(facts_.segments.size(), Placement::kept) {
    for (const Segment& segment : facts_.segments) bundles_.add(segment.source());
    for (std::size_t index = 0; index < groups_.size(); ++index) {
      if (!groups_[index].rivals.empty()) clusters_.push_back(index);
      if (groups_[index].traits.is_in_target) target_ = index;
    }
  }

  std::vector<Placement> run(const std::optional<std::string>& wanted) {
    refuse_mixed_segment();
    if (wanted) {
      keep_only(find(*wanted));
    } else if (!clusters_.empty() && !leave_out_strays()) {
      if (target_ && !groups_[*target_].rivals.empty()) refuse_for_target();
      refuse("the sources come from more than one cluster; choose one with --cluster", clusters_);
    }
    return std::move(placements_);
  }

 private:
  void refuse_mixed_segment() const {
    for (const auto& [number, evidence] : facts_.mixed) {
      const Segment& segment = facts_.segments[number];
      if (segment.traits.is_in_target) continue;
      throw ClusterError(
          fmt::format(
              "{}: it holds more than one cluster: {}; its records do not say which cluster "
              "they are from, so save each cluster in a file of its own",
              segment.source(), evidence),
          {});
    }
  }

  [[noreturn]] void refuse_for_target() const {
    refuse(fmt::format("{}: it holds a different cluster than the sources; import into a new "
                       "journal, or choose the journal's cluster with --cluster",
                       target_name()),
           clusters_);
  }

  [[nodiscard]] std::string target_name() const {
    return std::ranges::find_if(facts_.segments,
                                [](const Segment& segment) { return segment.traits.is_in_target; })
        ->journal;
  }

  [[noreturn]] void refuse(const std::string& message,
                           const std::vector<std::size_t>& listed) const {
    constexpr std::size_t max_listed = 20;
    std::vector<std::string> lines;
    bool may_repeat = false;
    for (const std::size_t index : listed | std::views::take(max_listed)) {
      const ClusterGroup& group = groups_[index];
      lines.push_back(fmt::format("  {}: {} object{} in {}", identifier(index), group.objects,
                                  group.objects == 1 ? "" : "s", some_sources(group)));
      if (const std::string why = evidence(group); !why.empty()) lines.push_back("    " + why);
      may_repeat |= group.rivals.size() + 1 < listed.size();
    }
    if (listed.size() > max_listed)
      lines.push_back(fmt::format("  and {} more", listed.size() - max_listed));
    if (may_repeat) {
      lines.emplace_back(
          "Some of these may be the same cluster. To read them together, give only their files.");
    }
    throw ClusterError(message, std::move(lines));
  }

  [[nodiscard]] static std::string evidence(const ClusterGroup& group) {
    const std::vector<ClusterMark> marks = marks_by_preference(group);
    if (!marks.empty()) return marks.front().type + ' ' + marks.front().value;
    return group.rivals.empty() ? "" : group.rivals.begin()->second;
  }

  // The files, bundles and journals of the group.
  [[nodiscard]] std::set<std::string> sources_of(const ClusterGroup& group) const {
    std::set<std::string> sources;
    for (const SegmentNumber number : group.segments) {
      const Segment& segment = facts_.segments[number];
      if (segment.is_user_input) continue;
      const std::string root = bundles_.root_of(segment.source()).value_or("");
      sources.insert(root.empty() ? segment.source() : root);
    }
    return sources;
  }

  [[nodiscard]] std::string some_sources(const ClusterGroup& group) const {
    constexpr std::size_t max_shown = 3;
    const std::set<std::string> sources = sources_of(group);
    std::string text;
    for (const std::string& source : sources | std::views::take(max_shown))
      text += (text.empty() ? "" : ", ") + source;
    if (sources.size() > max_shown) text += fmt::format(" and {} more", sources.size() - max_shown);
    return text;
  }

  // All that --cluster accepts for the group, beginning with what is best to show.
  [[nodiscard]] std::vector<std::string> names_of(const ClusterGroup& group) const {
    std::vector<std::string> names;
    for (const ClusterMark& mark : marks_by_preference(group)) {
      // GKE's label is PROJECT/LOCATION/NAME.
      if (mark.strength == Strength::identity)
        names.push_back(mark.value.substr(mark.value.rfind('/') + 1));
      names.push_back(mark.value);
    }
    std::ranges::copy(sources_of(group), std::back_inserter(names));
    for (const SegmentNumber number : group.segments) {
      const Segment& segment = facts_.segments[number];
      names.push_back(segment.source());
      if (segment.list != ListId::none) {
        names.push_back(
            fmt::format("{}#{}", segment.source(), static_cast<std::uint64_t>(segment.list)));
      }
    }
    for (const std::string& source : sources_of(group)) {
      if (const std::size_t slash = source.rfind('/'); slash != std::string::npos && slash > 0)
        names.insert(names.end(), {source.substr(0, slash), source.substr(0, slash + 1)});
    }
    return names;
  }

  // The groups that a name matches. Those that have rivals hide the others.
  [[nodiscard]] std::vector<std::size_t> matches(const std::string& name) const {
    std::vector<std::size_t> found;
    for (std::size_t index = 0; index < groups_.size(); ++index) {
      const std::vector<std::string> names = names_of(groups_[index]);
      if (std::ranges::find(names, name) != names.end()) found.push_back(index);
    }
    const auto has_no_rival = [this](std::size_t index) { return groups_[index].rivals.empty(); };
    if (!std::ranges::all_of(found, has_no_rival)) std::erase_if(found, has_no_rival);
    return found;
  }

  [[nodiscard]] std::string identifier(std::size_t index) const {
    const std::vector<std::string> names = names_of(groups_[index]);
    const auto unique = std::ranges::find_if(
        names, [&](const std::string& name) { return matches(name) == std::vector{index}; });
    return unique != names.end() ? *unique : names.front();
  }

  [[nodiscard]] std::size_t find(const std::string& wanted) const {
    const std::vector<std::size_t> found = matches(wanted);
    if (found.size() == 1 || (!found.empty() && clusters_.empty())) return found.front();
    if (!found.empty())
      refuse(fmt::format("--cluster: \"{}\" fits more than one cluster", wanted), found);
    std::vector<std::size_t> known;
    for (std::size_t index = 0; index < groups_.size(); ++index) {
      const ClusterGroup& group = groups_[index];
      if (!group.rivals.empty() || !group.traits.marks.empty()) known.push_back(index);
    }
    refuse(fmt::format("--cluster: nothing in the sources shows that they are from \"{}\"{}",
                       wanted, known.empty() ? "" : "; they show these clusters"),
           known);
  }

  void place(const ClusterGroup& group, Placement placement) {
    for (const SegmentNumber number : group.segments) {
      const Segment& segment = facts_.segments[number];
      if (!segment.is_user_input && !segment.traits.is_in_target) placements_[number] = placement;
    }
  }

  void keep_only(std::size_t chosen) {
    if (clusters_.empty()) return;
    if (target_ && groups_[*target_].rivals.contains(chosen)) refuse_for_target();
    for (std::size_t index = 0; index < groups_.size(); ++index) {
      const ClusterGroup& group = groups_[index];
      if (index == chosen || !group.traits.is_in_sources) continue;
      if (group.rivals.contains(chosen)) {
        place(group, Placement::other_cluster);
        continue;
      }
      place(group, Placement::unknown_cluster);
      for (const std::string& source : sources_of(group)) {
        stats_->warn_and_remember(
            source +
                ": records are left out, because nothing shows which of the clusters they are "
                "from; to read them, give only the files of their cluster",
            source, "records were left out because nothing showed which cluster they were from");
      }
    }
  }

  // Whether the group is only a few of the cluster-wide objects of an OpenShift cluster, such as
  // its ClusterOperators or its pools, and could hardly be what the user wants to ask about.
  [[nodiscard]] static bool is_stray(const ClusterGroup& group, const ClusterGroup& main) {
    const ClusterTraits& traits = group.traits;
    return !traits.has_cluster_version && !traits.has_namespaced_object && !traits.is_in_target &&
           std::ranges::none_of(traits.marks, [&](const ClusterMark& mark) {
             return mark.strength == Strength::identity ||
                    (mark.strength == Strength::cluster_version && group.objects > main.objects);
           });
  }

  // If there is one OpenShift cluster, and the rest are stray files, leaves those out.
  bool leave_out_strays() {
    const auto main = std::ranges::find_if(
        clusters_, [this](std::size_t index) { return groups_[index].traits.has_cluster_version; });
    if (main == clusters_.end() || !groups_[*main].traits.is_in_sources) return false;
    const ClusterGroup& kept = groups_[*main];
    if (kept.rivals.size() + 1 != clusters_.size() ||
        !std::ranges::all_of(kept.rivals | std::views::keys,
                             [&](std::size_t index) { return is_stray(groups_[index], kept); })) {
      return false;
    }
    for (const std::size_t index : kept.rivals | std::views::keys) {
      place(groups_[index], Placement::other_cluster);
      for (const std::string& source : sources_of(groups_[index])) {
        stats_->warn_and_remember(
            fmt::format("{} is from a different cluster than {}, and is left out: {}; ask about it "
                        "separately",
                        source, *sources_of(kept).begin(), groups_[index].rivals.at(*main)),
            source, "the file was left out because it was from another cluster");
      }
    }
    return true;
  }

  ClusterFacts facts_;
  std::vector<ClusterGroup> groups_;
  ImportStats* stats_;
  std::vector<Placement> placements_;
  BundleRoots bundles_;
  std::vector<std::size_t> clusters_;  // the groups that have a rival
  std::optional<std::size_t> target_;  // the group of the journal that is being appended to
};

}  // namespace

std::vector<Placement> choose_cluster(ClusterFacts facts, const std::optional<std::string>& wanted,
                                      ImportStats& stats) {
  return ClusterChooser(std::move(facts), stats).run(wanted);
}

}  // namespace recount::capture
