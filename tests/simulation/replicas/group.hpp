#pragma once

// Three replicas of one shared journal, run from one seed: the real protocol and the real engine,
// on a database, disks and clocks in memory.

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "engine/core/replica/replica_impl.hpp"
#include "tests/simulation/replicas/client.hpp"
#include "tests/simulation/replicas/machine.hpp"
#include "tests/support/memory_database.hpp"

namespace recount::test {

// How often each kind of thing has happened.
using Tally = std::map<std::string, std::uint64_t>;

// The replicas take turns. A replica is paused by letting the others take turns in the middle of
// one of its calls to the database. An engine's own threads run only while the simulator waits for
// them.
class ReplicaGroup {
 public:
  ReplicaGroup(unsigned seed, MemoryDatabase::Bug bug, Tally& tally);
  ~ReplicaGroup();
  ReplicaGroup(const ReplicaGroup&) = delete;
  ReplicaGroup& operator=(const ReplicaGroup&) = delete;

  // Throws Violation, or any error that would need an operator.
  void run();

 private:
  struct Node {
    std::string name;
    std::optional<DriftingClock> clock;
    CacheDisk disk;
    std::size_t release = 0;
    std::unique_ptr<core::ReplicaImpl> replica;
    std::unique_ptr<core::TermImpl> term;
    bool is_in_turn = false;
    // It has been killed, and nothing that its objects still do has any effect.
    bool is_dead = false;
  };

  void take_turns(std::size_t count);
  void take_turn(Node& node);
  void disturb(Node& node);
  void work(Node& node);
  void start(Node& node);
  void stop(Node& node);
  void kill(Node& node);
  [[nodiscard]] MemoryDatabase::Fate before_call(Node& node);
  void interrupt(Node& node);
  void check_one_leader();
  void check_one_writer();
  [[nodiscard]] Node* await_leader();
  void check_at_end();
  void count(const std::string& what) { ++(*tally_)[what]; }

  Random random_;
  Tally* tally_;
  Duration time_{};
  std::optional<Time> stopped_time_;  // the engines' time, once it stands still
  DriftingClock true_clock_{time_, 100};
  MemoryDatabase database_;
  Client client_{random_};
  std::size_t trouble_;  // one in this many calls fails; none if it is 0
  bool deploys_;
  Retention retention_;
  Duration away_until_{};  // for the database
  std::size_t release_;    // that new processes mostly get
  std::set<std::size_t> releases_used_;
  journal::Position last_entry_{};
  std::exception_ptr violation_;  // from a turn that ran inside the product's code
  std::array<Node, 3> nodes_;
};

}  // namespace recount::test
