#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace recount {

// What became of a send. Only `applied` adds to the journal.
struct [[nodiscard]] Outcome {
  enum class Kind : std::uint8_t {
    applied,
    unchanged,  // a row took it, and left all as it was
    refused,    // no row took it, or the link would close a cycle
    conflict,   // the resource is not at the version that the sender expected
    gone,       // the resource has been removed
  };
  using enum Kind;

  Kind kind = applied;
  std::string why;  // of a refusal: the states that have no row for it, or the guards that said no

  bool operator==(Kind other) const { return kind == other; }
};

constexpr auto names(Outcome::Kind /*unused*/) {
  return std::array{"applied", "unchanged", "refused", "conflict", "gone"};
}

}  // namespace recount
