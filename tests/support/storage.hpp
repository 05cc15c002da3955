#pragma once

// Two example kinds, written as a host would write them: volumes, and pools that count their
// volumes. The example in docs/journal-format.md depends on Volume's names and fields.

#include <cstdint>
#include <string>

#include <recount/kind.hpp>

namespace recount::test {

struct Requested {
  static constexpr Tag tag{"Requested"};
  static constexpr bool changes_spec = true;
  std::string node;
  RECOUNT_FIELDS(node)
};

struct Attached {
  static constexpr Tag tag{"Attached"};
  static constexpr bool observes_spec = true;
  std::string node;
  std::uint16_t lun = 0;
  RECOUNT_FIELDS(node, lun)
};

struct PathLost {
  static constexpr Tag tag{"PathLost"};
};

struct PassFailed {
  static constexpr Tag tag{"PassFailed"};
  static constexpr bool observes_spec = true;
  std::string error;
  RECOUNT_FIELDS(error)
};

struct Volume {
  static constexpr std::string_view kind = "storage.example/Volume";
  using Events = recount::Events<Requested, Attached, PathLost, PassFailed>;
  struct Data {
    std::string node;
    std::string error;
    std::uint16_t lun = 0;
    RECOUNT_FIELDS(node, error, lun)
    bool operator==(const Data&) const = default;
  };
  struct Summary {
    bool ready = false;
    bool operator==(const Summary&) const = default;
  };
  static const Definition definition;
};

struct Resized {
  static constexpr Tag tag{"Resized"};
  static constexpr bool changes_spec = true;
  std::int64_t wanted = 0;
  RECOUNT_FIELDS(wanted)
};

// Counts the ready volumes in the pool, including those in nested pools. Its machine throws when
// exactly 13 are ready, so that tests can make a cascade fail.
struct Pool {
  static constexpr std::string_view kind = "storage.example/Pool";
  using Events = recount::Events<Resized, Child<Volume>, Child<Pool>>;
  struct Data {
    std::int64_t wanted = 1;
    std::int64_t members = 0;
    std::int64_t ready = 0;
    RECOUNT_FIELDS(wanted, members, ready)
    bool operator==(const Data&) const = default;
  };
  struct Summary {
    std::int64_t ready = 0;
    bool operator==(const Summary&) const = default;
  };
  static const Definition definition;
};

}  // namespace recount::test
