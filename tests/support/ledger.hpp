#pragma once

// A kind that misbehaves on request.

#include <cstdint>
#include <optional>
#include <string>

#include <recount/kind.hpp>

namespace recount::test {

// It is refused unless it is the next number.
struct Entered {
  static constexpr Tag tag{"Entered"};
  std::int64_t number = 0;
  RECOUNT_FIELDS(number)
};

// Adds `impure_input` to the balance, which makes the machine impure.
struct ImpureRead {
  static constexpr Tag tag{"Peeked"};
};
inline std::int64_t impure_input = 0;

// Changes the data, and then throws.
struct Botched {
  static constexpr Tag tag{"Botched"};
};

// Starts eventless rows that never settle.
struct Spun {
  static constexpr Tag tag{"Spun"};
};

// Sets a timer. When it fires it adds 1 to the balance, and then does as `then` says.
struct Scheduled {
  static constexpr Tag tag{"Scheduled"};
  Time at;
  std::string then;  // "throw", "again" (for a time that has come), or nothing
  RECOUNT_FIELDS(at, then)
};

struct Ledger {
  static constexpr std::string_view kind = "test.example/Ledger";
  using Events = recount::Events<Entered, ImpureRead, Botched, Spun, Scheduled>;
  struct Data {
    std::int64_t entries = 0;
    std::int64_t balance = 0;
    std::optional<Time> due;
    std::string then;
    RECOUNT_FIELDS(entries, balance, due, then)
    bool operator==(const Data&) const = default;
  };
  static const Definition definition;
};

}  // namespace recount::test
