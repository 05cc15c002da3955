#include "tests/simulation/replicas/group.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include <fmt/core.h>

#include <recount/detail/bytes.hpp>
#include <recount/upkeep.hpp>

#include "tests/simulation/release.hpp"
#include "tests/support/decompressed.hpp"

namespace recount::test {
namespace {

using namespace std::chrono_literals;
using Fate = MemoryDatabase::Fate;

constexpr Duration lease_length = 10s;
constexpr Time first_time = std::chrono::sys_days(std::chrono::year(2026) / 1 / 1);

}  // namespace

ReplicaGroup::ReplicaGroup(unsigned seed, MemoryDatabase::Bug bug, Tally& tally)
    : random_(seed),
      tally_(&tally),
      database_(true_clock_, bug),
      trouble_(random_.one_of<std::size_t>({6, 15, 50})),
      deploys_(random_.one_in(2)),
      retention_{.bytes = random_.one_of<std::optional<std::uint64_t>>({std::nullopt, 1, 8000})},
      release_(random_.below(releases.size())) {
  for (std::size_t index = 0; Node & node : nodes_) {
    node.name = fmt::format("replica-{}", index++);
    node.clock.emplace(time_, 91 + random_.below(19));
  }
}

ReplicaGroup::~ReplicaGroup() {
  for (Node& node : nodes_) {
    kill(node);
    stop(node);
  }
}

void ReplicaGroup::run() {
  take_turns(300);
  if (violation_) std::rethrow_exception(violation_);
  check_at_end();
  if (violation_) std::rethrow_exception(violation_);
}

void ReplicaGroup::take_turns(std::size_t count) {
  for (; count > 0 && !violation_; --count) {
    time_ += random_.one_in(25) ? 1s * random_.below(12) : 10ms * random_.below(30);
    if (random_.one_in(8)) database_.deliver_delayed(random_.below(100));
    check_one_writer();
    if (random_.one_in(12)) database_.fail_over();
    check_one_writer();
    if (random_.one_in(300)) away_until_ = time_ + 1s * random_.below(20);
    Node& node = nodes_.at(random_.below(nodes_.size()));
    if (node.is_in_turn) continue;
    try {
      take_turn(node);
    } catch (...) {
      if (!violation_) violation_ = std::current_exception();
    }
  }
}

void ReplicaGroup::take_turn(Node& node) {
  node.is_in_turn = true;
  if (trouble_ > 0 && random_.one_in(20)) disturb(node);
  try {
    node.replica ? work(node) : start(node);
  } catch (const Deposed&) {
    count("calls that met the end of a term");
  }
  if (node.is_dead) stop(node);
  node.is_in_turn = false;
  check_one_leader();
}

void ReplicaGroup::disturb(Node& node) {
  switch (random_.below(6)) {
    case 0: node.disk.room = random_.below(4); return count("full disks");
    case 1:
    case 2: kill(node); break;
    case 3: node.term.reset(); return;
    default: break;
  }
  if (node.term && !node.is_dead) count("clean stops of a leader");
  stop(node);
  if (deploys_ && random_.one_in(3)) release_ = std::min(release_ + 1, releases.size() - 1);
}

void ReplicaGroup::work(Node& node) {
  if (node.disk.room == 0U && !node.is_dead && random_.one_in(3)) node.disk.room.reset();
  if (!node.term) {
    node.term = node.replica->step();
    const std::string problem = node.replica->status().problem;
    if (problem.find("pruned beyond") != std::string::npos) count("caches behind the trim");
    if (problem.find("does not arrive") != std::string::npos) count("refusals of a deploy");
    if (!node.term || node.is_dead) return;
    count("terms");
    if (!node.term->engine().deploy_report().kinds.empty()) count("deploys");
    return client_.check(node.term->engine(), node.release);
  }
  if (!random_.one_in(4)) node.term->keep_lease();
  if (random_.one_in(3)) node.term->do_upkeep();
  // A host may go on using an engine for a while after its term.
  if (node.term->lease().has_ended() && random_.one_in(2)) return node.term.reset();
  if (trouble_ == 0) return;
  for (std::size_t left = 1 + random_.below(4); left > 0; --left)
    client_.act(node.term->engine(), node.release, first_time + time_);
}

void ReplicaGroup::start(Node& node) try {
  node.release =
      trouble_ > 0 && deploys_ && release_ > 0 && random_.one_in(6) ? release_ - 1 : release_;
  releases_used_.insert(node.release);
  const MemoryDatabase::Hooks hooks{[this, &node](std::string_view) { return before_call(node); },
                                    [this, &node](std::string_view) { interrupt(node); }};
  node.replica = std::make_unique<core::ReplicaImpl>(
      std::make_unique<CacheOnDisk>(node.disk), database_.journal("doors", hooks),
      Engine::Options{.rules = Build::of(node.release).rules().limit_threads(1),
                      .clock = [this] { return stopped_time_.value_or(first_time + time_); },
                      .retention = retention_},
      Replica::Options{.name = node.name, .lease = lease_length, .create = true}, *node.clock);
} catch (const IoError&) {
  node.disk.room.reset();
}

void ReplicaGroup::stop(Node& node) {
  node.term.reset();
  node.replica.reset();
  if (!std::exchange(node.is_dead, false)) return;
  CacheDisk& disk = node.disk;
  disk.room.reset();
  if (random_.one_in(3))
    disk.writes.resize(disk.synced + random_.below(disk.writes.size() - disk.synced + 1));
  if (random_.one_in(5)) disk = {};
}

void ReplicaGroup::kill(Node& node) {
  if (node.is_dead) return;
  count(node.term ? "kills of a leader" : "kills of a standby");
  node.is_dead = true;
  node.disk.room = 0;
  node.clock->skip(lease_length);
}

Fate ReplicaGroup::before_call(Node& node) {
  interrupt(node);
  if (node.is_dead || time_ < away_until_) return Fate::is_lost;
  if (trouble_ == 0 || !random_.one_in(trouble_)) return Fate::succeeds;
  count("calls without an answer");
  return random_.one_of(
      {Fate::is_lost, Fate::is_unanswered, Fate::is_unreplicated, Fate::is_delayed});
}

void ReplicaGroup::interrupt(Node& node) {
  check_one_writer();
  // A lease that began after the kill must end too.
  if (node.is_dead) return node.clock->skip(lease_length);
  if (trouble_ == 0 || !random_.one_in(10 * trouble_)) return;
  if (random_.one_in(4)) return kill(node);
  count("pauses");
  take_turns(random_.one_of<std::size_t>({2, 6, 40}));
}

// A leader that is paused counts too, because it could serve a read at any moment.
void ReplicaGroup::check_one_leader() {
  const auto leaders = std::ranges::count_if(nodes_, [](const Node& node) {
    return !node.is_dead && node.replica && node.replica->status().is_leader;
  });
  require(leaders <= 1, "two terms overlap");
}

// It runs after each statement, so a new entry must be of the latest term.
void ReplicaGroup::check_one_writer() {
  if (database_.logs().empty()) return;
  const MemoryDatabase::Log& log = database_.logs().begin()->second;
  const auto& [position, entry] = *log.entries.rbegin();
  if (std::exchange(last_entry_, position) >= position || violation_) return;
  if (journal::ByteReader(entry.body).varint() != log.row.epoch)
    violation_ = std::make_exception_ptr(
        Violation("two terms overlap: a leader has written after the next claim"));
}

ReplicaGroup::Node* ReplicaGroup::await_leader() {
  for (const Duration end = time_ + 4 * lease_length; time_ < end; time_ += 500ms) {
    for (Node& node : nodes_) {
      take_turn(node);
      if (node.term && !node.term->lease().has_ended()) return &node;
    }
  }
  return nullptr;
}

// If no replica accepts the journal, the operator starts the earlier builds in turn.
void ReplicaGroup::check_at_end() {
  trouble_ = 0;
  away_until_ = {};
  stopped_time_ = first_time + time_ + 1min;
  Node* leader = nullptr;
  for (const std::size_t release : std::set(releases_used_) | std::views::reverse) {
    release_ = release;
    for (Node& node : nodes_) {
      node.disk.room.reset();
      stop(node);
    }
    leader = await_leader();
    if (leader != nullptr) break;
  }
  require(leader != nullptr, "no build can lead");
  for (Node& node : nodes_) take_turn(node);
  client_.check_at_end(leader->term->engine(), release_);
  const std::string digest = leader->term->engine().digest();
  const Verification log =
      verify(database_.journal("doors"), Build::of(release_).rules().limit_threads(1));
  for (const Verification::Fault& fault : log.faults) require(fault.is_in_rules, fault.message);
  // Two of the releases change a machine without a new revision, which `verify` reports.
  require(log.is_sound() ? log.digest == digest : deploys_,
          "the log replays to another state than the leader's");
  if (log.base != Sequence::none) count("runs that pruned");
  for (Node& node : nodes_) {
    for (Node& other : nodes_) other.term.reset();
    for (int turn = 0; turn < 100 && !node.term; ++turn, time_ += 500ms) take_turn(node);
    require(node.term && node.term->engine().digest() == digest,
            node.name + " does not take over with the same state");
  }
  for (const std::string& space : client_.forgotten()) {
    require(!database_holds(database_, space), "a forgotten tenant is in the log");
    count("erasures");
  }
  (*tally_)["acknowledged sends"] += client_.acknowledged();
}

}  // namespace recount::test
