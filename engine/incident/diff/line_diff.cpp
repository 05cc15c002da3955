#include "engine/incident/diff/line_diff.hpp"

#include <algorithm>
#include <optional>
#include <span>

namespace recount::incident {
namespace {

using Lines = std::span<const std::string_view>;

std::vector<std::string_view> split_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
    text.remove_prefix(lines.back().size());
  }
  return lines;
}

void append_lines(std::vector<DiffLine>& diff, DiffLine::Type type, Lines lines) {
  for (const std::string_view line : lines) diff.push_back({type, line});
}

// Myers' algorithm. `reach[changes][removals]` is how many lines of `before` can be passed with
// that many changes, of which that many are removals and the others are additions.
class ShortestDiff {
 public:
  ShortestDiff(Lines before, Lines after) : before_(before), after_(after) {}

  // Returns nothing if the texts differ too much, because the search takes quadratic memory.
  std::optional<std::vector<DiffLine>> find() {
    constexpr std::size_t max_changes = 2000;
    for (std::size_t changes = 0; changes <= max_changes; ++changes) {
      reach_.emplace_back();
      for (std::size_t removals = 0; removals <= changes; ++removals) {
        std::size_t old_line = after_last_change(changes, removals);
        std::size_t new_line = old_line + changes - 2 * removals;
        for (; old_line < before_.size() && new_line < after_.size() &&
               before_[old_line] == after_[new_line];
             ++new_line)
          ++old_line;
        reach_.back().push_back(old_line);
        if (old_line == before_.size() && new_line == after_.size())
          return trace_back(changes, removals);
      }
    }
    return std::nullopt;
  }

 private:
  [[nodiscard]] bool ends_with_addition(std::size_t changes, std::size_t removals) const {
    return removals == 0 || (removals < changes &&
                             reach_[changes - 1][removals - 1] < reach_[changes - 1][removals]);
  }

  [[nodiscard]] std::size_t after_last_change(std::size_t changes, std::size_t removals) const {
    if (changes == 0) return 0;
    return ends_with_addition(changes, removals) ? reach_[changes - 1][removals]
                                                 : reach_[changes - 1][removals - 1] + 1;
  }

  [[nodiscard]] std::vector<DiffLine> trace_back(std::size_t changes, std::size_t removals) const {
    std::vector<DiffLine> diff;
    for (;; --changes) {
      const std::size_t start = after_last_change(changes, removals);
      for (std::size_t line = reach_[changes][removals]; line > start; --line)
        diff.push_back({DiffLine::Type::kept, before_[line - 1]});
      if (changes == 0) break;
      if (ends_with_addition(changes, removals)) {
        diff.push_back({DiffLine::Type::added, after_[start + changes - 2 * removals - 1]});
      } else {
        diff.push_back({DiffLine::Type::removed, before_[start - 1]});
        --removals;
      }
    }
    std::ranges::reverse(diff);
    return diff;
  }

  Lines before_;
  Lines after_;
  std::vector<std::vector<std::size_t>> reach_;
};

}  // namespace

std::vector<DiffLine> diff_lines(std::string_view before, std::string_view after) {
  const std::vector<std::string_view> old_lines = split_lines(before);
  const std::vector<std::string_view> new_lines = split_lines(after);
  if (auto shortest = ShortestDiff(old_lines, new_lines).find()) return std::move(*shortest);

  const auto [old_start, new_start] = std::ranges::mismatch(old_lines, new_lines);
  const auto [old_end, new_end] =
      std::mismatch(old_lines.rbegin(), std::reverse_iterator(old_start), new_lines.rbegin(),
                    std::reverse_iterator(new_start));
  std::vector<DiffLine> diff;
  append_lines(diff, DiffLine::Type::kept, {old_lines.begin(), old_start});
  append_lines(diff, DiffLine::Type::removed, {old_start, old_end.base()});
  append_lines(diff, DiffLine::Type::added, {new_start, new_end.base()});
  append_lines(diff, DiffLine::Type::kept, {old_end.base(), old_lines.end()});
  return diff;
}

}  // namespace recount::incident
