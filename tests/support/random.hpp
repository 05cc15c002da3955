#pragma once

// A seeded random number generator for tests.

#include <cstddef>
#include <initializer_list>
#include <random>

namespace recount::test {

// Gives the same numbers for the same seed with any standard library, which the standard's
// distributions do not.
struct Random {
  explicit Random(unsigned seed) : engine(seed) {}

  std::size_t below(std::size_t limit) { return engine() % limit; }
  bool one_in(std::size_t odds) { return below(odds) == 0; }
  template <class Value>
  Value one_of(std::initializer_list<Value> values) {
    return values.begin()[below(values.size())];
  }

  std::mt19937 engine;
};

}  // namespace recount::test
