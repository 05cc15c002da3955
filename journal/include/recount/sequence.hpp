#pragma once

// Sequence numbers, which identify the records of a journal, and arithmetic on them.

#include <cstdint>
#include <iosfwd>
#include <limits>

namespace recount {

// A record's position in a journal. Sequences start at 1 and have no gaps. `none` is the head of an
// empty journal. `last` is greater than any real sequence, so as a limit it means "up to the head".
enum class Sequence : std::uint64_t { none = 0, last = std::numeric_limits<std::uint64_t>::max() };

constexpr std::uint64_t number(Sequence sequence) { return static_cast<std::uint64_t>(sequence); }

constexpr Sequence operator+(Sequence sequence, std::uint64_t records) {
  return Sequence{number(sequence) + records};
}

constexpr Sequence operator-(Sequence sequence, std::uint64_t records) {
  return Sequence{number(sequence) - records};
}

constexpr std::uint64_t operator-(Sequence later, Sequence earlier) {
  return number(later) - number(earlier);
}

std::ostream& operator<<(std::ostream& out, Sequence sequence);

}  // namespace recount
