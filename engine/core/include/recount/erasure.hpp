#pragma once

// The argument and the result of `forget`, which erases removed resources from a journal's history.
// It is a function of the Engine, and of <recount/upkeep.hpp>. See docs/operating.md.

#include <cstdint>
#include <string>
#include <vector>

#include <recount/name.hpp>

namespace recount {

// The resources to forget. They must have been removed. The removed children that they owned are
// forgotten with them.
struct ForgetOptions {
  // Every removed resource that had one of these names. A resource that has taken such a name since
  // is not affected.
  std::vector<Name> names;
  // Every resource that was in one of these namespaces.
  std::vector<std::string> spaces;
};

struct Forgetting {
  // The record that says so, or `none` if the journal holds none of those resources.
  Sequence record{};
  std::uint64_t resources = 0;
  std::uint64_t tombstones = 0;  // The records that have lost their contents.
  // The existing resources that were parents, or further ancestors, of the forgotten ones. Whatever
  // their machines have copied from those children into their data or status remains.
  std::vector<Name> ancestors;
};

}  // namespace recount
