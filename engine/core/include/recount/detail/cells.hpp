#pragma once

// A Status as the engine keeps it: numbers alone, with each text as its id.

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>

#include <recount/detail/texts.hpp>
#include <recount/status.hpp>

namespace recount::detail {

// In place of a number that is not there.
inline constexpr std::int64_t absent = std::numeric_limits<std::int64_t>::min();

struct Cell {
  enum class Sort : std::uint8_t { condition, count, desired, note };
  friend constexpr auto names(Sort /*unused*/) {
    return std::array{"condition", "count", "desired", "note"};
  }

  TextId name{};  // a condition's type, a count's name, or a note
  Sort sort{};
  Truth status{};
  TextId reason{};
  TextId message{};
  std::int64_t number = absent;  // a condition's observedGeneration; 1 for a note
  std::int64_t since = absent;

  [[nodiscard]] bool is(Sort its_sort, TextId its_name) const {
    return name == its_name && sort == its_sort;
  }
};

// What a status has one of.
struct Headline {
  std::int64_t generation = absent;
  TextId reason{};
  TextId message{};
  Health health{};
  bool has_health = false;
};

// A list that keeps its first cells beside the rest of the resource, which saves most resources a
// wait for memory. Boost's small_vector would take 16 bytes more.
class Cells {
 public:
  Cells() = default;
  Cells(const Cells& other) { assign(other.span()); }
  Cells& operator=(Cells&& other) noexcept = default;
  ~Cells() = default;

  [[nodiscard]] std::span<const Cell> span() const {
    return {spill_ ? spill_.get() : near_.data(), size_};
  }
  [[nodiscard]] std::span<Cell> span() { return {spill_ ? spill_.get() : near_.data(), size_}; }

  void assign(std::span<const Cell> cells) {
    if (cells.size() != size_) {
      // NOLINTNEXTLINE(modernize-avoid-c-arrays)
      spill_ = cells.size() > near_.size() ? std::make_unique<Cell[]>(cells.size()) : nullptr;
      size_ = static_cast<std::uint32_t>(cells.size());
    }
    std::ranges::copy(cells, span().begin());
  }

 private:
  std::unique_ptr<Cell[]> spill_;  // NOLINT(modernize-avoid-c-arrays)
  std::array<Cell, 2> near_;
  std::uint32_t size_ = 0;
};

}  // namespace recount::detail
