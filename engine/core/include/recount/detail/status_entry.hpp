#pragma once

// The parts of a status in the form that the engine keeps in memory. They hold only numbers: each
// string is replaced by its id in a StringPool.

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>

#include <recount/detail/string_pool.hpp>
#include <recount/status.hpp>

namespace recount::detail {

// Marks a missing number. It takes half the space of an optional.
inline constexpr std::int64_t absent = std::numeric_limits<std::int64_t>::min();

// One condition, count, desired number of replicas, or note.
struct StatusEntry {
  enum class Category : std::uint8_t { condition, count, desired, note };
  friend constexpr auto names(Category /*unused*/) {
    return std::array{"condition", "count", "desired", "note"};
  }

  StringId name{};  // a condition's type, a count's name, or a note's text
  Category category{};
  Truth status{};  // this, `reason` and `message` are used only by a condition
  StringId reason{};
  StringId message{};
  // The value of a count or of `desired`, a condition's observedGeneration, or 1 for a note.
  std::int64_t number = absent;
  std::int64_t last_transition = absent;  // in nanoseconds since 1970

  [[nodiscard]] bool is(Category other_category, StringId other_name) const {
    return name == other_name && category == other_category;
  }
};

// The fields that a status has exactly one of: the generation, and the health with its details.
struct StatusHeader {
  std::int64_t generation = absent;
  StringId reason{};
  StringId message{};
  Health health{};
  bool has_health = false;
};

// The entries of one status. Up to two are stored inline, next to the rest of the resource, which
// saves most resources a cache miss. Boost's small_vector would take 16 bytes more.
class StatusEntries {
 public:
  StatusEntries() = default;
  StatusEntries(const StatusEntries& other) { assign(other.span()); }
  StatusEntries& operator=(StatusEntries&& other) noexcept = default;
  ~StatusEntries() = default;

  [[nodiscard]] std::span<const StatusEntry> span() const {
    return {heap_ ? heap_.get() : inline_.data(), size_};
  }
  [[nodiscard]] std::span<StatusEntry> span() {
    return {heap_ ? heap_.get() : inline_.data(), size_};
  }

  void assign(std::span<const StatusEntry> entries) {
    if (entries.size() != size_) {
      // NOLINTNEXTLINE(modernize-avoid-c-arrays)
      heap_ = entries.size() > inline_.size() ? std::make_unique<StatusEntry[]>(entries.size())
                                              : nullptr;
      size_ = static_cast<std::uint32_t>(entries.size());
    }
    std::ranges::copy(entries, span().begin());
  }

 private:
  std::unique_ptr<StatusEntry[]> heap_;  // NOLINT(modernize-avoid-c-arrays)
  std::array<StatusEntry, 2> inline_;
  std::uint32_t size_ = 0;
};

}  // namespace recount::detail
