#include "tests/simulation/host.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace recount::test {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t ledgers = std::tuple_size_v<decltype(ModelState::entries)>;
constexpr const char* cursor = "mirror";

// It leaves out the tenants, which are the only resources with a namespace, and may be forgotten.
std::size_t hash_of(const JournalEntry& entry) {
  std::string text;
  if (!entry.name.name.empty() && entry.name.space.empty())
    text = to_string(entry.name) + entry.event;
  for (const JournalEntry::Transition& change : entry.transitions) {
    if (change.name.space.empty()) text += change.name.name + change.field;
  }
  return std::hash<std::string>()(text) +
         static_cast<std::size_t>(entry.time.time_since_epoch().count());
}

}  // namespace

Handle<Ledger> SimulatedHost::ledger(std::size_t index) {
  return engine().ensure<Ledger>("", std::to_string(index));
}

void SimulatedHost::check_recovery() {
  remember_fleet();
  check_history();
  check_uptime_timers();
  if (is_erasing_) forget_removed_tenants();
  forget_expired_keys();
  if (!keyed_sends_.empty() && !keyed_sends_.back().sequence) send_keyed(keyed_sends_.back());
}

ModelState SimulatedHost::read_state() {
  ModelState state{.release = release_, .fleet = read_fleet(), .tenants = read_tenants()};
  for (const View<Ledger>& found : engine().list<Ledger>()) {
    state.entries.at(std::stoul(found.name.name)) = found.data.entries;
    state.timers_fired += found.data.balance;
    // The ledger keeps `due` after the timer has fired. So `set_timer` stores in `then` how many
    // timers had fired before, and the timer is pending only while the balance is still that
    // number.
    if (found.data.due && found.data.then == std::to_string(found.data.balance))
      state.deadline = found.data.due;
  }
  std::int64_t online = 0;
  for (const View<Volume>& found : engine().list<Volume>())
    online += int{state.volumes[found.name.name] = found.status.is_in("Online")};
  const auto pools = engine().list<Pool>();
  const Pool::Data pool = pools.empty() ? Pool::Data() : pools.front().data;
  require(pool.members == std::ssize(state.volumes) && pool.ready == online,
          "the pool counts its volumes");
  if (const auto all = engine().cursors(); !all.empty()) state.cursor = all.at(cursor);
  require(state.cursor.value_or(Sequence::last) >= engine().base(), "a cursor's records are kept");
  return state;
}

void SimulatedHost::check_history() {
  const Sequence base = engine().base();
  const Sequence head = engine().head();
  require(delivered_.empty() || delivered_.rbegin()->first <= head,
          "what a subscriber saw is still there");
  delivered_.erase(delivered_.begin(), delivered_.upper_bound(base));
  // A release may be unable to read a base that another wrote. The first event then sets the count.
  std::array<std::optional<std::int64_t>, ledgers> entries{};
  try {
    const Past at_base = engine().at(base);
    entries.fill(0);
    for (const View<Ledger>& found : at_base.list<Ledger>())
      entries.at(std::stoul(found.name.name)) = found.data.entries;
  } catch (const VersionError&) {
    if (opened_releases_.size() == 1) throw;
  }
  Subscription records = engine().subscribe(base);
  for (Sequence next = base + 1; next <= head; next = next + 1) {
    const JournalEntry entry = records.next().value();
    require(entry.sequence == next, "the records have no gap");
    const auto delivered = delivered_.find(next);
    require(delivered == delivered_.end() || delivered->second == hash_of(entry),
            "what a subscriber saw is unchanged");
    if (const auto entered = entry.as<Entered>()) {
      std::optional<std::int64_t>& count = entries.at(std::stoul(entry.name.name));
      require(!count || entered->number == *count + 1, "each event is there once, in order");
      count = entered->number;
    }
  }
  for (std::size_t index = 0; const std::int64_t count : model_.latest().entries)
    require(entries.at(index++).value_or(count) == count,
            "each event of the state is in the journal");
}

// These checks replay many records, so they are rare.
void SimulatedHost::check_earlier_state(Random& rng) {
  if (rng.one_in(3)) check_past(rng);
  if (rng.one_in(10)) check_worker_history(rng);
}

void SimulatedHost::take_random_action(Random& rng) {
  using Self = SimulatedHost;
  const auto action =
      rng.one_of({&Self::send_entry, &Self::send_entry, &Self::post_entries, &Self::post_entries,
                  &Self::send_batch, &Self::use_key, &Self::change_volume, &Self::change_volume,
                  &Self::set_timer, &Self::move_clock, &Self::subscribe, &Self::roll_back_batch,
                  &Self::change_workers, &Self::change_workers, &Self::change_workers,
                  &Self::change_tenant, &Self::check_earlier_state});
  (this->*action)(rng);
}

void SimulatedHost::send_entry(Random& rng) {
  const std::size_t index = rng.below(ledgers);
  ledger(index).send(Entered{++model_.begin_change().entries.at(index)}).check();
  model_.acknowledge();
}

// A read waits until what it shows is durable, so a read counts as an acknowledgement.
void SimulatedHost::post_entries(Random& rng) {
  const std::size_t index = rng.below(ledgers);
  const Handle<Ledger> handle = ledger(index);
  for (std::size_t left = 1 + rng.below(50); left > 0; --left)
    handle.post(Entered{++model_.begin_change().entries.at(index)});
  if (rng.one_in(2)) return;
  require(handle.data().entries == model_.latest().entries.at(index),
          "a read shows what was posted");
  model_.acknowledge();
}

void SimulatedHost::send_batch(Random& rng) {
  const std::array handles{ledger(0), ledger(1), ledger(2)};
  const std::size_t count = rng.one_of({3U, 30U, 300U, 1500U});
  auto entries = model_.latest().entries;
  for (ModelState& state = model_.begin_change(); std::int64_t& total : state.entries)
    total += static_cast<std::int64_t>(count / ledgers);
  const std::size_t roll_back_at = rng.below(2 * count);  // Half of the batches never get there.
  engine().batch([&] {
    for (std::size_t done = 0; done < count; ++done) {
      if (done == roll_back_at) roll_back_nested_batch(rng);
      handles.at(done % ledgers).send(Entered{++entries.at(done % ledgers)}).check();
    }
  });
  model_.acknowledge();
}

// The ledger refuses a repeated entry, so a retry succeeds only if the key is still known.
void SimulatedHost::send_keyed(KeyedSend& send) {
  std::int64_t& entries = model_.begin_change().entries.at(send.ledger);
  entries = std::max(entries, send.number);
  // If a crash lost the first attempt, the key counts from this one, and the clock may have gone
  // back.
  if (!send.sequence) send.time = std::min(send.time, now_);
  const Outcome outcome = ledger(send.ledger).send(Entered{send.number}, {.key = send.key});
  require(
      outcome == Outcome::applied && outcome.sequence == send.sequence.value_or(outcome.sequence),
      "a key gives its first outcome");
  send.sequence = outcome.sequence;
  model_.acknowledge();
}

void SimulatedHost::forget_expired_keys() {
  std::erase_if(keyed_sends_,
                [this](const KeyedSend& send) { return send.time + 23h < clock_.latest(); });
}

void SimulatedHost::use_key(Random& rng) {
  engine().flush();
  model_.acknowledge();
  forget_expired_keys();
  const std::size_t chosen = rng.below(1000);
  if (rng.one_in(2) && !keyed_sends_.empty())
    return send_keyed(keyed_sends_[chosen % keyed_sends_.size()]);
  const std::size_t index = chosen % ledgers;
  const std::int64_t number = model_.latest().entries.at(index) + 1;
  send_keyed(keyed_sends_.emplace_back(fmt::format("{}/{}", index, number), index, number, now_));
}

void SimulatedHost::change_volume(Random& rng) {
  const std::string name = fmt::format("v{}", rng.below(6));
  const bool removes = rng.one_in(3);
  const auto pool = engine().ensure<Pool>("", "pool");
  const auto volume = engine().find<Volume>("", name);
  std::map<std::string, bool>& volumes = model_.begin_change().volumes;
  if (!volume) {
    volumes[name] = false;
    engine().batch([&] { engine().create<Volume>("", name, Requested{"n"}).link(pool).check(); });
  } else if (removes) {
    volumes.erase(name);
    volume->remove().check();
  } else {
    volumes[name] = !volumes[name];
    (volumes[name] ? volume->send(Attached{"n"}) : volume->send(PathLost{})).check();
  }
  model_.acknowledge();
}

void SimulatedHost::set_timer(Random& rng) {
  ModelState& state = model_.begin_change();
  state.deadline = now_ + std::chrono::minutes(rng.below(20)) + 30s;
  ledger(0).send(Scheduled{*state.deadline, std::to_string(state.timers_fired)}).check();
  model_.acknowledge();
}

void SimulatedHost::pass_downtime(Random& rng) {
  if (rng.one_in(2)) clock_.pass(std::chrono::minutes(rng.below(15)));
  if (clock_.maybe_leap(rng)) ++counts_->leaps;
}

// The engine's own threads read the clock under the engine's lock, so it is moved in a batch.
void SimulatedHost::move_clock(Random& rng) {
  const Time before = now_;
  beating_.clear();
  engine().batch([&] {
    if (clock_.maybe_leap(rng)) {
      ++counts_->leaps;
    } else {
      clock_.pass(std::chrono::minutes(rng.below(15)));
    }
  });
  now_ = engine().now();
  clock_.check(now_);
  model_.begin_change().advance_to(now_);
  engine().tick();
  model_.acknowledge();
  require(now_ < before + 10s || engine().counts<Server>().states.at("Alive") == 0,
          "an uptime timer fires once the host has been up for long enough");
}

void SimulatedHost::subscribe(Random& rng) { read_records(!rng.one_in(4)); }

void SimulatedHost::read_records(bool acknowledges) {
  if (!model_.latest().cursor) {
    const Sequence head = engine().head();
    model_.begin_change().cursor = head;
    std::ignore = engine().subscribe(cursor, head);
    model_.acknowledge();
  }
  Subscription records = engine().subscribe(cursor);
  require(records.position() == model_.latest().cursor, "a cursor is where it was left");
  while (const std::optional<JournalEntry> entry = records.next())
    delivered_[entry->sequence] = hash_of(*entry);
  if (!acknowledges) return;
  engine().flush();
  model_.begin_change().cursor = records.position();
  records.acknowledge();
  model_.acknowledge();
}

// The model is not told about the batch, so any trace of the batch also fails the checks after the
// next restart. Earlier posts may still be in the open frame, and must survive the rollback.
void SimulatedHost::roll_back_batch(Random& rng) {
  throw_out_of_batch(rng);
  require(read_state() == model_.latest(), "a rolled-back batch leaves the state as it was");
  model_.acknowledge();
}

// Must be called inside a batch, where no timer can fire between the two readings.
void SimulatedHost::roll_back_nested_batch(Random& rng) {
  const auto read = [this] {
    return std::tuple(engine().digest(), engine().head(), engine().next_deadline());
  };
  const auto before = read();
  throw_out_of_batch(rng);
  require(read() == before,
          "a rolled-back inner batch leaves the digest, the head and the timers as they were");
}

void SimulatedHost::throw_out_of_batch(Random& rng) {
  struct Abort {};
  auto entries = model_.latest().entries;
  try {
    engine().batch([&] {
      for (std::size_t left = rng.below(20); left > 0; --left) make_unmodelled_change(rng, entries);
      throw Abort();
    });
  } catch (const Abort&) {  // NOLINT(bugprone-empty-catch): the rollback is the purpose
  }
}

// Makes one random change, which the caller must roll back. `entries` holds the number of the last
// entry that was sent to each ledger.
void SimulatedHost::make_unmodelled_change(Random& rng, std::array<std::int64_t, 3>& entries) {
  if (rng.one_in(5)) return make_unmodelled_worker_change(rng);
  const std::size_t index = rng.below(ledgers);
  const auto volume = engine().ensure<Volume>("", fmt::format("v{}", rng.below(6)), Requested{"n"});
  const auto pool = engine().ensure<Pool>("", rng.one_of({"pool", "other"}));
  const auto change = [&] {
    switch (rng.below(11)) {
      case 0: return ledger(index).send(Entered{++entries.at(index)});
      case 1: {
        // `use_key` will later use the same key, and would be ignored if this key survived.
        const std::int64_t number = ++entries.at(index);
        return ledger(index).send(Entered{number}, {.key = fmt::format("{}/{}", index, number)});
      }
      case 2: return ledger(index).send(Scheduled{now_ + rng.one_of({-1min, 1min})});
      case 3: return ledger(index).remove();
      case 4: return volume.send(Attached{"n"});
      case 5: return volume.send(PathLost{});
      case 6: return rng.one_in(2) ? volume.link(pool) : volume.link<Pool>(pool.name());
      case 7: return volume.unlink<Pool>();
      case 8: return volume.remove();
      case 9: return pool.terminate();
      default: return pool.remove();
    }
  };
  std::ignore = change();
}

}  // namespace recount::test
