#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>

#include <recount/sequence.hpp>

namespace recount {

// What a resource is called. At most one resource has a given name at a time.
struct Name {
  std::string group;  // empty for the core kinds of Kubernetes
  std::string kind;
  std::string space;  // the namespace; empty if there is none
  std::string name;

  void serialize(auto& archive) { archive(group, kind, space, name); }
  auto operator<=>(const Name&) const = default;
};

// `kind` is "group/Kind", or "Kind" alone.
[[nodiscard]] inline Name make_name(std::string_view kind, std::string_view space,
                                    std::string_view name) {
  const std::size_t slash = kind.rfind('/');
  return {.group = std::string(slash == std::string_view::npos ? "" : kind.substr(0, slash)),
          .kind = std::string(kind.substr(slash + 1)),
          .space = std::string(space),
          .name = std::string(name)};
}

// Whether it is of that "group/Kind", or of that "Kind" in any group. An empty one matches all.
[[nodiscard]] inline bool is_of_kind(const Name& name, std::string_view kind) {
  const std::size_t slash = kind.rfind('/');
  return kind.empty() || (name.kind == kind.substr(slash + 1) &&
                          (slash == std::string_view::npos || name.group == kind.substr(0, slash)));
}

// "Kind/name", or "Kind/namespace/name".
[[nodiscard]] inline std::string to_string(const Name& name) {
  return name.kind + '/' + (name.space.empty() ? "" : name.space + '/') + name.name;
}

std::ostream& operator<<(std::ostream& out, const Name& name);

// The record that created a resource. A name that is used again has a new incarnation.
using Incarnation = Sequence;

enum class Origin : std::uint8_t {
  driven,  // a host sends its events
  born,    // observed, in a capture that shows its creation
  found,   // observed, and older than the capture
};
constexpr auto names(Origin /*unused*/) { return std::array{"driven", "born", "found"}; }

}  // namespace recount
