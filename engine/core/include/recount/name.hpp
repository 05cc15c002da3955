#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <string>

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

// "Kind/name", or "Kind/namespace/name".
[[nodiscard]] inline std::string to_string(const Name& name) {
  return name.kind + '/' + (name.space.empty() ? "" : name.space + '/') + name.name;
}

// The record that created a resource. A name that is used again has a new incarnation.
using Incarnation = Sequence;

enum class Origin : std::uint8_t {
  driven,  // a host sends its events
  born,    // observed, in a capture that shows its creation
  found,   // observed, and older than the capture
};
constexpr auto names(Origin /*unused*/) { return std::array{"driven", "born", "found"}; }

}  // namespace recount
