#pragma once

// How a resource is identified: by name at any one time, and by incarnation over its whole history.

#include <array>
#include <compare>
#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>

#include <recount/sequence.hpp>

namespace recount {

// The name of a resource, with the same parts as in Kubernetes. At most one resource has a given
// name at a time, but a name can be used again after its resource is removed.
struct Name {
  std::string group;  // the API group; empty for the core kinds of Kubernetes
  std::string kind;
  std::string space;  // the namespace; empty if there is none
  std::string name;

  void serialize(auto& archive) { archive(group, kind, space, name); }
  auto operator<=>(const Name&) const = default;
};

// Builds a Name. `kind` is "group/Kind", or just "Kind" for the empty group.
[[nodiscard]] inline Name make_name(std::string_view kind, std::string_view space,
                                    std::string_view name) {
  const std::size_t slash = kind.rfind('/');
  return {.group = std::string(slash == std::string_view::npos ? "" : kind.substr(0, slash)),
          .kind = std::string(kind.substr(slash + 1)),
          .space = std::string(space),
          .name = std::string(name)};
}

// Whether the name is of that kind. `kind` is "group/Kind", or just "Kind" to match any group. An
// empty `kind` matches every name.
[[nodiscard]] inline bool is_of_kind(const Name& name, std::string_view kind) {
  const std::size_t slash = kind.rfind('/');
  return kind.empty() || (name.kind == kind.substr(slash + 1) &&
                          (slash == std::string_view::npos || name.group == kind.substr(0, slash)));
}

// Returns "Kind/name" or "Kind/namespace/name". The group is left out.
[[nodiscard]] inline std::string to_string(const Name& name) {
  return name.kind + '/' + (name.space.empty() ? "" : name.space + '/') + name.name;
}

// Prints `to_string(name)`.
std::ostream& operator<<(std::ostream& out, const Name& name);

// Identifies one resource for good: it is the sequence number of the record that created the
// resource. A resource that reuses a name has a new incarnation.
using Incarnation = Sequence;

// Where a resource's events come from. An event for a driven resource can be refused. An event for
// an observed resource is always recorded, because it has already happened.
enum class Origin : std::uint8_t {
  driven,  // a host creates the resource and sends its events
  born,    // observed in a capture that shows its creation
  found,   // observed in a capture that began after its creation
};
constexpr auto names(Origin /*unused*/) { return std::array{"driven", "born", "found"}; }

}  // namespace recount
