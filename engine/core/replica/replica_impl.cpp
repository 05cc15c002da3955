#include "engine/core/replica/replica_impl.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include <fmt/core.h>

namespace recount::core {

using namespace std::chrono_literals;

namespace {

std::string describe_predecessor(const journal::JournalRow& row) {
  if (row.leader.empty()) return {};
  return fmt::format(", after {} {}", row.leader,
                     row.holder.empty() ? "handed over" : "stopped renewing its lease");
}

}  // namespace

void check_replica_options(const Engine::Options& engine_options, const Replica::Options& options) {
  if (!engine_options.sync)
    throw UsageError(
        "a replica cannot have `sync = false`, because a send is acknowledged only once it is "
        "replicated");
  if (options.name.empty()) throw UsageError("a replica needs a name, such as that of its pod");
  if (options.lease < 100ms || options.lease > 1h)
    throw UsageError("a replica's lease must be between 100 ms and an hour");
}

std::unique_ptr<journal::SharedLog> connect_replica(const SharedJournal& journal,
                                                    const Replica::Options& options) {
  std::unique_ptr<journal::SharedLog> log = journal.connect(journal);
  log->settings.trusts_server = options.trust_server;
  log->settings.lock_timeout = options.lease / 10;
  return log;
}

ReplicaImpl::ReplicaImpl(std::unique_ptr<journal::CacheStorage> storage, SharedJournal journal,
                         Engine::Options engine_options, Replica::Options options,
                         journal::LeaseClock& clock)
    : storage_(std::move(storage)),
      journal_(std::move(journal)),
      host_log_(std::move(engine_options.log)),
      engine_options_(std::move(engine_options)),
      options_(std::move(options)),
      clock_(&clock),
      log_(connect_replica(journal_, options_)) {
  check_replica_options(engine_options_, options_);
  engine_options_.log = [this](const LogMessage& message) { host_log_.write(message); };
  const std::optional<std::string> cached = storage_->identity();
  log_->check_server();
  if (options_.create && !cached) log_->create(journal::random_token(), 0);
  identity_ = journal::usable_row(journal_, log_->list()).identity;
  if (cached.value_or(identity_) != identity_) {
    throw WrongJournal(
        fmt::format("{}: {} is the cache of another journal; name a new or empty folder",
                    journal_.description(), storage_->name()));
  }
  must_clear_cache_ = !cached;
  check_cache();
}

// A cache that is damaged or too old passes, because it only has to be filled again.
void ReplicaImpl::check_cache() try {
  if (!standby_) open_cache();
  standby_.value().check(*log_);
} catch (const journal::LogDamaged&) {
  throw;
} catch (const DamageError&) {
  standby_.reset();
} catch (const journal::BehindTrim&) {
  standby_.reset();
}

// So that the others do not wait for this replica to claim.
ReplicaImpl::~ReplicaImpl() {
  try {
    log_->settings.timeout = options_.lease / 10;
    if (announced_at_) std::ignore = log_->announce({options_.name}, Duration::zero());
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): its membership then expires
  }
}

void ReplicaImpl::open_cache() {
  // The folder may have been deleted since it was last open.
  if (must_clear_cache_ || !storage_->identity()) storage_->clear(identity_);
  must_clear_cache_ = false;
  standby_.emplace(journal_, identity_, storage_->open(), engine_options_.rules);
}

void ReplicaImpl::discard_cache() try {
  check_cache();
  standby_.reset();
  storage_->clear(identity_);
} catch (const Unavailable&) {  // NOLINT(bugprone-empty-catch): the cache stays
}

std::unique_ptr<TermImpl> ReplicaImpl::lead(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    if (std::unique_ptr<TermImpl> term = step()) return term;
    clock_->sleep(pause_, stop);
  }
  return nullptr;
}

std::unique_ptr<TermImpl> ReplicaImpl::step() {
  if (const std::scoped_lock lock(mutex_); term_ != nullptr)
    throw UsageError(journal_.description() +
                     ": destroy the previous Term before calling `lead` again");
  // The end of the last term may be news.
  publish_status(status().problem);
  has_caught_up_ = false;
  pause_ = std::min<Duration>(options_.lease / 20, 500ms);
  std::string problem;
  const auto close_cache = [&](const Error& error, bool must_clear) {
    problem = error.what();
    standby_.reset();
    must_clear_cache_ = must_clear_cache_ || must_clear;
  };
  try {
    if (std::unique_ptr<TermImpl> term = follow_or_take_over()) return term;
    problem = claim_failure_.empty() && standby_ ? standby_->problem() : claim_failure_;
  } catch (const journal::BehindTrim& error) {
    close_cache(error, true);
    problem = storage_->name() +
              ": the log has been pruned beyond this cache, or has erased something that it "
              "holds, so the cache is being filled again";
  } catch (const journal::LogDamaged&) {
    throw;
  } catch (const DamageError& error) {
    if (std::exchange(was_cache_damaged_, true)) throw;
    close_cache(error, true);
    problem += "; the cache is being filled again";
  } catch (const Unavailable& error) {
    problem = error.what();
  } catch (const UnsafeServer& error) {
    problem = error.what();
  } catch (const IoError& error) {
    // A cache whose filling this has interrupted is going to count as damaged.
    was_cache_damaged_ = false;
    close_cache(error, false);
  }
  if (!problem.empty()) has_caught_up_ = false;
  publish_status(problem);
  return nullptr;
}

std::unique_ptr<TermImpl> ReplicaImpl::follow_or_take_over() {
  constexpr Duration poll_interval = 50ms;
  if (!standby_) open_cache();
  Standby& standby = standby_.value();
  log_->settings.timeout = options_.lease / 4;
  has_caught_up_ = standby.follow(*log_);
  note_row();
  if (!has_caught_up_) {
    pause_ = Duration::zero();
    return nullptr;
  }
  standby.prepare(*log_);
  was_cache_damaged_ = false;
  if (const Duration now = clock_->now(); now - synced_at_ >= cache_sync_interval) {
    standby.cache()->sync(standby.cache()->head());
    synced_at_ = now;
  }
  if (!announced_at_ || clock_->now() - *announced_at_ >= options_.lease / 10) announce();
  if (is_time_to_claim()) {
    standby.check_latest_records();
    if (standby.refusal().empty()) return take_over();
  }
  pause_ = std::min(pause_, poll_interval);
  return nullptr;
}

void ReplicaImpl::note_row() {
  const journal::JournalRow& row = standby_.value().row();
  const Holding holding{row.epoch, row.holder, row.beat};
  if (row.live_leader() && row.leader != options_.name) claim_failure_.clear();
  if (std::exchange(seen_, holding) != holding) seen_since_ = clock_->now();
}

void ReplicaImpl::announce() {
  const bool is_warm = standby_.value().is_warm();
  others_ = log_->announce({options_.name, is_warm, !is_warm}, membership_for(options_.lease));
  announced_at_ = clock_->now();
}

// The claim fails if the row has changed since it was read. So a claim that succeeds after a whole
// lease comes after the end of the holder's term.
bool ReplicaImpl::is_time_to_claim() {
  const Standby& standby = standby_.value();
  const journal::JournalRow& row = standby.row();
  Duration wait =
      row.holder.empty() || row.holder == own_claim_.holder ? Duration::zero() : row.lease;
  // Otherwise a rolling deploy would switch the rules back and forth.
  if (standby.has_older_rules()) wait += options_.lease;
  const Duration waited = clock_->now() - seen_since_;
  if (waited < wait) return false;
  if (waited >= wait + options_.lease / 2 || !should_leave_it_to_another()) return true;
  announce();
  return !should_leave_it_to_another();
}

bool ReplicaImpl::should_leave_it_to_another() const {
  const bool has_handed_over =
      seen_ && seen_->holder.empty() && seen_->epoch == own_claim_.epoch && own_claim_.epoch > 0;
  return is_preferred_warm(others_) ||
         (has_handed_over && std::ranges::any_of(others_, &journal::Member::is_warm));
}

bool ReplicaImpl::is_preferred_warm(const std::vector<journal::Member>& others) const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(others, [&](const journal::Member& other) {
    return other.is_warm && other.name == preferred_;
  });
}

std::unique_ptr<TermImpl> ReplicaImpl::take_over() {
  Standby& standby = standby_.value();
  const journal::Claim claim{journal::random_token(), options_.name, options_.address,
                             options_.lease};
  const Duration sent_at = clock_->now();
  const std::string predecessor = describe_predecessor(standby.row());
  // If the answer is lost, a later step finds this token in the row, and claims again at once.
  const Holding earlier = std::exchange(own_claim_, {standby.row().epoch + 1, claim.holder});
  try {
    if (!log_->claim(standby.row(), claim)) {
      own_claim_ = earlier;
      return nullptr;
    }
  } catch (const Error& error) {
    claim_failure_ = error.what();
    throw;
  }
  claim_failure_.clear();
  auto term = std::make_unique<TermImpl>(
      journal_, *log_, connect_replica(journal_, options_), claim,
      TermImpl::Start{own_claim_.epoch, sent_at, standby.last_entry()}, *clock_, term_hooks());
  // Once the term has written to the cache, the standby is out of date.
  try {
    if (!term->catch_up(standby)) return nullptr;
    term->start(standby, engine_options_);
  } catch (const std::exception& error) {
    const bool is_refusal = dynamic_cast<const VersionError*>(&error) != nullptr ||
                            dynamic_cast<const MachineError*>(&error) != nullptr;
    const std::string message = error.what();
    term.reset();
    standby_.reset();
    if (!is_refusal) throw;
    open_cache();
    standby_.value().prepare(*log_);
    standby_.value().note_refusal(message);
    return nullptr;
  }
  standby_.reset();
  reported_problem_.clear();
  host_log_.info("takeover", fmt::format("{}: {} leads in epoch {}{}", journal_.description(),
                                         options_.name, own_claim_.epoch, predecessor));
  const std::scoped_lock lock(mutex_);
  ++terms_;
  term_ = term.get();
  status_ = {.epoch = own_claim_.epoch};
  return term;
}

TermImpl::Hooks ReplicaImpl::term_hooks() {
  return {
      .should_hand_over =
          [this](const std::vector<journal::Member>& others) { return is_preferred_warm(others); },
      .on_closed =
          [this](const std::string& problem) {
            if (!problem.empty()) host_log_.warning("term_ended", problem);
            std::unique_lock lock(mutex_);
            if (problem.empty() && term_ != nullptr) {
              host_log_.info("term_ended", fmt::format("{}: {} has handed over",
                                                       journal_.description(), options_.name));
            }
            term_ = nullptr;
            status_.problem = problem;
            user_left_.wait(lock, [this] { return users_ == 0; });
          }};
}

void ReplicaImpl::publish_status(const std::string& problem) {
  {
    const std::scoped_lock lock(mutex_);
    status_ = {
        .is_ready = has_caught_up_ && problem.empty(), .epoch = status_.epoch, .problem = problem};
    if (standby_) {
      const journal::JournalRow& row = standby_->row();
      status_.is_warm = standby_->is_warm();
      if (seen_ && clock_->now() - seen_since_ < row.lease && row.leader != options_.name)
        status_.leader = row.live_leader();
      status_.epoch = std::max(status_.epoch, row.epoch);
      status_.lag = row.head - std::min(row.head, standby_->cache()->head());
    }
  }
  if (std::exchange(reported_problem_, problem) == problem || problem.empty()) return;
  host_log_.warning("replica_problem", problem);
  if (options_.on_problem) options_.on_problem(problem);
}

MetricSet ReplicaImpl::metrics() {
  MetricSet metrics;
  std::ignore = with_engine([&](const Engine& engine) { metrics = engine.metrics(); });
  const Replica::Status now = status();
  const auto add_gauge = [&](std::string_view name, std::string_view help, auto value) {
    metrics.add_sample({name, "gauge", help}, {}, static_cast<double>(value));
  };
  add_gauge("recount_replica_leader", "1 while this replica leads, and 0 while it is a standby.",
            now.is_leader);
  add_gauge("recount_replica_ready", "1 if this replica leads, or could.", now.is_ready);
  add_gauge("recount_replica_warm", "1 if this replica has the state in memory.", now.is_warm);
  add_gauge("recount_replica_epoch", "The latest epoch that this replica has seen.", now.epoch);
  add_gauge("recount_replica_lag_records", "Records of the log that this replica lacks.", now.lag);
  const std::scoped_lock lock(mutex_);
  metrics.add_sample(
      {"recount_replica_takeovers_total", "counter", "Terms in which this replica has led."}, {},
      static_cast<double>(terms_));
  return metrics;
}

Replica::Status ReplicaImpl::status() const {
  const std::scoped_lock lock(mutex_);
  Replica::Status status = status_;
  if (term_ == nullptr) return status;
  status.is_leader = status.is_ready = status.is_warm = !term_->lease().has_ended();
  if (status.is_leader) {
    status.leader = {options_.name, options_.address, status.epoch};
  } else {
    status.problem = term_->lease().describe_end();
  }
  return status;
}

bool ReplicaImpl::with_engine(const std::function<void(Engine&)>& use) {
  std::unique_lock lock(mutex_);
  if (term_ == nullptr || term_->lease().has_ended()) return false;
  Engine& engine = term_->engine();
  ++users_;
  const auto leave = [](ReplicaImpl* replica) {
    const std::scoped_lock leaving(replica->mutex_);
    if (--replica->users_ == 0) replica->user_left_.notify_all();
  };
  const std::unique_ptr<ReplicaImpl, decltype(leave)> user(this, leave);
  lock.unlock();
  use(engine);
  return true;
}

void ReplicaImpl::prefer(std::string name) {
  const std::scoped_lock lock(mutex_);
  preferred_ = std::move(name);
}

}  // namespace recount::core
