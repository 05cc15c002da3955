#pragma once

// A test kind that counts numbered entries, and misbehaves on request. Tags are stored in journals,
// so a tag keeps its text even where the event's type has a more descriptive name.

#include <cstdint>
#include <optional>
#include <string>

#include <recount/kind.hpp>

namespace recount::test {

// Adds an entry. It is refused unless `number` is one more than the number of entries so far.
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
struct ThrowRequested {
  static constexpr Tag tag{"Botched"};
};

// Starts an endless loop of eventless rows.
struct LoopRequested {
  static constexpr Tag tag{"Spun"};
};

// Sets a timer, which adds 1 to the balance when it fires.
struct Scheduled {
  static constexpr Tag tag{"Scheduled"};
  Time at;
  // "throw" makes the timer throw instead. "again" makes the timer set itself again, for a time
  // that has already passed. Any other text has no effect.
  std::string then;
  RECOUNT_FIELDS(at, then)
};

struct Ledger {
  static constexpr std::string_view kind = "test.example/Ledger";
  using Events = recount::Events<Entered, ImpureRead, ThrowRequested, LoopRequested, Scheduled>;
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
