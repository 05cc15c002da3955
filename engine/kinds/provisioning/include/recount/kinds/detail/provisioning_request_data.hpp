#pragma once

// The parts of a provisioning request's data that are not public. The field names and the enum
// labels are stored in journals, so they must not change.

#include <array>
#include <cstdint>
#include <optional>

#include <recount/fields.hpp>
#include <recount/name.hpp>

namespace recount::provisioning::detail {

// Which set of rules a request follows. Each label is the name of the profile that selects it.
enum class Edition : std::uint8_t { of_2026, of_2024 };
constexpr auto names(Edition /*unused*/) { return std::array{"o2ims-2026", "o2ims-2024"}; }

// What a request knows about its one child of a kind.
template <class Kind>
struct LinkedChild {
  Name name;  // empty until a child is linked, and kept after the child is gone
  std::optional<typename Kind::Summary> now;  // the child's latest summary, while the child exists

  [[nodiscard]] bool was_seen() const { return !name.name.empty(); }

  RECOUNT_FIELDS(name, now)
  bool operator==(const LinkedChild&) const = default;
};

}  // namespace recount::provisioning::detail
