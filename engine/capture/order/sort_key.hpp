#pragma once

#include <compare>
#include <cstdint>
#include <optional>

#include "engine/capture/kube/observation.hpp"
#include "engine/capture/order/external_sorter.hpp"

namespace recount::capture {

// All that decides where an observation goes in the journal, in a fixed size. Text is hashed, and
// absent text is 0.
struct SortKey {
  // Breaks ties in time.
  struct Rank {
    int tier = 0;  // streams come before dumps, and in a dump children before their owners
    std::uint64_t version = 0;
    std::uint64_t arrival = 0;

    auto operator<=>(const Rank&) const = default;
  };

  journal::TempFile::Extent spooled;  // its offset also gives the order of arrival
  std::uint64_t name = 0;
  std::uint64_t scope = 0;  // its kind and namespace
  std::uint64_t uid = 0;
  std::uint64_t version = 0;  // the number itself, if `is_numbered`
  std::uint64_t content = 0;  // a hash; see Spool::hash_content
  Stamp stamp;                // an estimate starts as the newest time in the object
  Time requested = Time::min();
  Time ceiling = Time::max();  // the earliest measured time of a later version, of any object
  Rank rank;
  std::uint32_t position = 0;  // in its object's history
  std::uint32_t file = 0;
  std::uint32_t kind = 0;
  std::optional<std::uint32_t>
      last_dump;  // on the last of a history: the newest file that lists it
  Form form{};
  Source source{};
  bool is_numbered = false;
  bool is_creation = false;
  bool is_deleting = false;
  bool is_journaled = false;  // it is in the journal that is being added to

  [[nodiscard]] std::uint64_t arrival() const { return spooled.offset; }
  [[nodiscard]] bool is_measured() const { return stamp.timing == Timing::measured; }
  // Whether it shows one version of its object, in whole or in part.
  [[nodiscard]] bool is_state() const {
    return form == Form::object || form == Form::metadata || form == Form::scale;
  }
};

using Sorter = ExternalSorter<SortKey>;

}  // namespace recount::capture
