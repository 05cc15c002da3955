#pragma once

// What a journal remembers about one call of `forget`. It is an entry of the catalog, so that every
// reader and every copy of the journal has it.

#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include <recount/name.hpp>

namespace recount::core {

using MachineNames = std::set<std::string, std::less<>>;

struct Erasure {
  // The forget record. It is `none`, and the rest is empty, until the history has been rewritten.
  Sequence record{};
  std::uint64_t resources = 0;
  // The earliest creation and the latest removal of the forgotten resources.
  Sequence first{};
  Sequence last{};
  // The machines of those resources. Their checksums in that span are unknown.
  MachineNames without_checksums;
  // The resources that were ancestors of a forgotten one and have not been forgotten, sorted, and
  // their machines. These machines cannot be run on the records of the span. The journal always
  // has a snapshot at or after `last`, from which they can run again.
  std::vector<Incarnation> ancestors;
  MachineNames not_replayable;

  // Whether any record after `after`, up to `until`, is in the span.
  [[nodiscard]] bool overlaps(Sequence after, Sequence until) const {
    return after < last && until >= first && after < until;
  }
  void serialize(auto& archive) {
    archive(record, resources, first, last, without_checksums, ancestors, not_replayable);
  }
};

}  // namespace recount::core
