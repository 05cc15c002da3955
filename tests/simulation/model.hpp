#pragma once

// What the simulated host must find in its journal, worked out with no help from the engine.

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include <recount/sequence.hpp>
#include <recount/time.hpp>

namespace recount::test {

// A promise of the journal's is broken.
struct Broken : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline void require(bool holds, const std::string& promise) {
  if (!holds) throw Broken(promise);
}

struct Books {
  std::array<std::int64_t, 3> entries{};  // of each ledger
  std::map<std::string, bool> volumes;    // and whether each is online
  std::optional<Time> alarm;              // that is still to ring
  std::int64_t alarms_rung = 0;
  std::optional<Sequence> cursor;

  void pass_to(Time now) {
    if (!alarm || now < *alarm) return;
    alarm.reset();
    ++alarms_rung;
  }
  bool operator==(const Books&) const = default;
};

// The books as they were last acknowledged, and then after each change since. A crash may take
// the latest changes, but none in part and none out of order.
class Model {
 public:
  [[nodiscard]] const Books& latest() const { return possible_.back(); }
  [[nodiscard]] Books& begin_change() { return possible_.emplace_back(latest()); }
  void acknowledge() { possible_.erase(possible_.begin(), possible_.end() - 1); }

  void settle(const Books& found, Time now) {
    for (Books& books : possible_) books.pass_to(now);
    require(
        std::ranges::count(possible_, found) > 0,
        "the state is as it was after some change, no earlier than the last that was acknowledged");
    possible_ = {found};
  }

 private:
  std::vector<Books> possible_{1};
};

}  // namespace recount::test
