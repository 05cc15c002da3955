#pragma once

// What events and machines declare about themselves.

#include <cstdint>
#include <string_view>

namespace recount {

// An event's lasting name. Any change of its fields needs a new version.
struct Tag {
  std::string_view name;
  std::uint32_t version = 1;
};

// Which changes of a condition move its lastTransitionTime.
enum class Stamping : std::uint8_t {
  on_status,      // Kubernetes' rule
  on_any_change,  // Crossplane's: a new reason, message or observedGeneration too
  as_supplied,    // none: the machine passes on the times that it was given
};

// A variant of a machine's rules, which `Rules::choose` and `--rules` turn on.
struct Profile {
  std::string_view name;
  std::string_view about;
  std::string_view choice;  // profiles that name the same choice exclude each other
  bool is_default = false;  // choosing it changes nothing, so no function should ask about it
};

// A condition that a machine may report, for `recount describe`.
struct ConditionType {
  std::string_view name;
  std::string_view about;
};

// Lets a pruned journal's base, which has states by name, be read after one was renamed or merged.
struct RenamedState {
  std::string_view was;
  std::string_view is;
};

}  // namespace recount
