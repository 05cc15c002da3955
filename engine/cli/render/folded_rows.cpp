#include "engine/cli/render/folded_rows.hpp"

#include <algorithm>
#include <cstdint>
#include <map>
#include <ranges>

#include <fmt/format.h>

#include "engine/cli/render/text.hpp"
#include "engine/kinds/built_in.hpp"

namespace recount::cli {
namespace {

using incident::ResourceStatus;

enum class FoldReason : std::uint8_t { none, scaled_to_zero, no_status, healthy_child };

bool agrees_with_report(const ResourceStatus& resource) {
  if (!resource.reported) return true;
  return std::ranges::all_of(resource.derived.counts,
                             [&](const Count& count) {
                               return resource.reported->count(count.name).value_or(count.value) ==
                                      count.value;
                             }) &&
         std::ranges::all_of(resource.derived.conditions, [&](const Condition& condition) {
           const Condition* reported = resource.reported->condition(condition.type);
           return reported == nullptr || reported->status == condition.status;
         });
}

FoldReason fold_reason_of(const ResourceStatus& resource) {
  const Status& derived = resource.derived;
  if (derived.health != Health::current || !agrees_with_report(resource)) return FoldReason::none;
  const bool is_owned = resource.depth > 0;
  const auto is_zero = [](const Count& count) { return count.value == 0; };
  if (is_owned && derived.desired == 0 && std::ranges::all_of(derived.counts, is_zero) &&
      (!resource.reported || std::ranges::all_of(resource.reported->counts, is_zero)))
    return FoldReason::scaled_to_zero;
  if (!kinds::derives_status(resource.machine) && !resource.reported &&
      (derived.reason.empty() || derived.reason == "NoEvidence"))
    return FoldReason::no_status;
  return is_owned ? FoldReason::healthy_child : FoldReason::none;
}

using CountsByKind = std::map<std::string, std::size_t>;

std::size_t total_of(const CountsByKind& counts) {
  std::size_t total = 0;
  for (const std::size_t count : counts | std::views::values) total += count;
  return total;
}

// Returns, for example, "5 with no status to show (3 ConfigMap, 2 Service)".
std::string summary_of_fold(std::string_view description, const CountsByKind& counts) {
  constexpr std::size_t max_kinds = 6;
  std::vector<std::pair<std::string, std::size_t>> largest(counts.begin(), counts.end());
  std::ranges::stable_sort(largest, std::greater(), [](const auto& kind) { return kind.second; });
  std::vector<std::string> parts;
  for (const auto& [kind, count] : largest | std::views::take(max_kinds))
    parts.push_back(format_number(count) + ' ' + kind);
  if (largest.size() > max_kinds)
    parts.push_back(format_count(largest.size() - max_kinds, "other kind"));
  return fmt::format("{} {} ({})", format_number(total_of(counts)), description,
                     fmt::join(parts, ", "));
}

}  // namespace

FoldedRows fold_rows(const std::vector<ResourceStatus>& resources) {
  // A short list costs the reader less than a second command would.
  constexpr std::size_t max_without_status = 5;
  constexpr std::size_t max_children_of_kind = 20;
  std::map<FoldReason, CountsByKind> folded;
  for (const ResourceStatus& resource : resources)
    ++folded[fold_reason_of(resource)][resource.name.kind];
  folded.erase(FoldReason::none);
  if (total_of(folded[FoldReason::no_status]) <= max_without_status)
    folded.erase(FoldReason::no_status);
  std::erase_if(folded[FoldReason::healthy_child],
                [&](const auto& kind) { return kind.second <= max_children_of_kind; });

  FoldedRows rows;
  for (const ResourceStatus& resource : resources) {
    const bool is_folded = folded[fold_reason_of(resource)].contains(resource.name.kind);
    (is_folded ? rows.folded : rows.shown).push_back(&resource);
  }
  for (const auto& [reason, description] :
       {std::pair(FoldReason::scaled_to_zero, "scaled to zero by their owners"),
        std::pair(FoldReason::no_status, "with no status to show"),
        std::pair(FoldReason::healthy_child, "healthy, with an owner")}) {
    if (!folded[reason].empty())
      rows.summaries.push_back(summary_of_fold(description, folded[reason]));
  }
  return rows;
}

}  // namespace recount::cli
