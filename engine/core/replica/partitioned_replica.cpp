#include <recount/partitioned_replica.hpp>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <tuple>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include <recount/detail/bytes.hpp>

#include "engine/core/replica/partition_worker.hpp"
#include "engine/core/replica/placement.hpp"

namespace recount {

std::uint32_t partition_of(std::string_view key, std::uint32_t partitions) {
  if (partitions == 0) throw UsageError("the number of partitions cannot be 0");
  return static_cast<std::uint32_t>(journal::hash(key) % partitions);
}

// The thread that is in `run` finds out which replicas are running and who leads, and starts and
// stops a worker for each partition. It only decides who should lead. Each partition's lease
// decides who may.
class PartitionedReplica::Impl {
 public:
  Impl(std::filesystem::path cache, SharedJournal journal, Engine::Options engine_options,
       Replica::Options replica_options, Options options)
      : cache_(std::move(cache)),
        journal_(std::move(journal)),
        engine_options_(std::move(engine_options)),
        replica_options_(std::move(replica_options)),
        options_(checked(options)),
        log_(core::connect_replica(journal_, replica_options_)),
        partitions_(options_.partitions) {
    core::check_replica_options(engine_options_, replica_options_);
    if (journal::Journal::exists_at(cache_))
      throw WrongJournal(
          cache_.string() +
          ": it is a journal, and not a folder of caches; name a new or empty folder");
    log_->check_server();
    const bool may_create = std::exchange(replica_options_.create, false) && !has_any_cache();
    if (may_create) log_->create(journal::random_token(), options_.partitions);
    read_leaders();
  }

  void run(const std::stop_token& stop, const Lead& lead) {
    std::stop_source ended;
    const std::stop_callback on_stop(stop, [&ended] { ended.request_stop(); });
    const auto fail = [this, &ended](std::exception_ptr error) {
      const std::scoped_lock lock(mutex_);
      if (!failure_) failure_ = std::move(error);
      ended.request_stop();
    };
    log_->settings.timeout = lease() / 4;
    try {
      for (; !ended.stop_requested(); clock().sleep(lease() / 10, ended.get_token())) {
        is_ready_ = survey() && adjust_workers(lead, fail);
      }
    } catch (...) {
      fail(std::current_exception());
    }
    is_ready_ = false;
    leave();
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

  [[nodiscard]] bool is_ready() const { return is_ready_; }
  [[nodiscard]] std::uint32_t size() const { return options_.partitions; }
  [[nodiscard]] std::shared_ptr<core::ReplicaImpl> replica_of(std::uint32_t number) const {
    return partitions_[number].worker.replica();
  }

  // A partition's own replica has the more recent news.
  [[nodiscard]] std::optional<LeaderInfo> leader_of(std::uint32_t number) const {
    if (const auto replica = replica_of(number)) return replica->status().leader;
    const std::scoped_lock lock(mutex_);
    return partitions_[number].leader;
  }

 private:
  struct Partition {
    std::optional<LeaderInfo> leader;  // guarded by `mutex_`
    Duration led_at{};                 // when it was last seen to have a leader
    core::PartitionWorker worker;
  };
  // Why this replica should hold a partition, from the strongest reason.
  enum class Need : std::uint8_t {
    leads,
    should_lead_now,
    placed_without_leader,
    abandoned,
    should_lead,
    should_follow,
    none
  };

  static Options checked(Options options) {
    constexpr std::uint32_t most = 4096;
    if (options.partitions == 0 || options.partitions > most)
      throw UsageError(fmt::format("the number of partitions must be from 1 to {}", most));
    if (options.most_partitions == 0U) throw UsageError("`most_partitions` cannot be 0");
    return options;
  }

  static journal::LeaseClock& clock() { return journal::LeaseClock::system(); }
  [[nodiscard]] Duration lease() const { return replica_options_.lease; }
  [[nodiscard]] std::filesystem::path folder_of(std::uint32_t number) const {
    return cache_ / std::to_string(number);
  }

  [[nodiscard]] bool has_any_cache() const {
    for (std::uint32_t number = 0; number < size(); ++number) {
      if (journal::is_cache(folder_of(number))) return true;
    }
    return false;
  }

  void read_leaders() {
    const std::vector<journal::JournalRow> rows = log_->list();
    if (rows.empty()) std::ignore = journal::usable_row(journal_, rows);
    const bool is_plain = std::ranges::count(rows, journal_.name, &journal::JournalRow::name) > 0;
    if (is_plain || rows.size() != size()) {
      throw WrongJournal(fmt::format(
          "{}: it has {} partitions, and not {}; the number is fixed when a journal is created",
          journal_.description(), is_plain ? "no" : std::to_string(rows.size()), size()));
    }
    std::map<std::string_view, std::vector<journal::JournalRow>> by_name;
    for (const journal::JournalRow& row : rows) by_name[row.name] = {row};
    const std::scoped_lock lock(mutex_);
    for (std::uint32_t number = 0; Partition & partition : partitions_) {
      const SharedJournal journal = journal_.partition(number++);
      partition.leader = journal::usable_row(journal, by_name[journal.name]).live_leader();
      if (partition.leader || placement_.empty()) partition.led_at = clock().now();
    }
  }

  // Returns true if there is a placement to act on. A database that has failed over has forgotten
  // the members, so a list counts only once it has been the same three times in a row.
  bool survey() try {
    std::vector<std::string> names{replica_options_.name};
    for (journal::Member& other :
         log_->announce({replica_options_.name}, core::membership_for(lease())))
      names.push_back(std::move(other.name));
    std::ranges::sort(names);
    times_seen_ = std::exchange(members_, names) == names ? times_seen_ + 1 : 1;
    if (times_seen_ == 3) placement_ = core::place_partitions(size(), members_, options_.standbys);
    read_leaders();
    report_if_new(describe_shortfall());
    return !placement_.empty();
  } catch (const Unavailable& error) {
    times_seen_ = 0;
    for (Partition& partition : partitions_) partition.led_at = clock().now();
    report_if_new(error.what());
    return false;
  }

  [[nodiscard]] std::string describe_shortfall() const {
    std::vector<std::uint32_t> leaderless;
    std::size_t placed_here = 0;
    for (std::uint32_t number = 0; number < placement_.size(); ++number) {
      if (clock().now() - partitions_[number].led_at > 3 * lease()) leaderless.push_back(number);
      placed_here +=
          static_cast<std::size_t>(std::ranges::count(placement_[number], replica_options_.name));
    }
    if (!leaderless.empty())
      return fmt::format("{}: these partitions have no leader: {}", journal_.description(),
                         fmt::join(leaderless, ", "));
    if (placed_here <= options_.most_partitions.value_or(size())) return {};
    return fmt::format(
        "{}: this replica should hold {} partitions, which is more than `most_partitions`, so some "
        "lack a standby; add replicas",
        journal_.description(), placed_here);
  }

  void report_if_new(const std::string& problem) {
    if (std::exchange(problem_, problem) != problem && !problem.empty()) report(problem);
  }

  void report(const std::string& problem) const {
    if (replica_options_.on_problem) replica_options_.on_problem(problem);
  }

  // A partition is abandoned if its own replicas do not take it, for example because they are full.
  [[nodiscard]] Need need_of(std::uint32_t number) const {
    const Partition& partition = partitions_[number];
    const std::vector<std::string>& placed = placement_[number];
    const bool should_lead = placed.front() == replica_options_.name;
    const bool is_placed = std::ranges::count(placed, replica_options_.name) > 0;
    if (const auto replica = replica_of(number); replica && replica->status().is_leader)
      return Need::leads;
    if (!partition.leader) {
      if (is_placed) return should_lead ? Need::should_lead_now : Need::placed_without_leader;
      if (partition.worker.is_running() || clock().now() - partition.led_at > 2 * lease())
        return Need::abandoned;
    }
    if (should_lead) return Need::should_lead;
    return is_placed ? Need::should_follow : Need::none;
  }

  // Returns whether each partition that this replica should hold is ready.
  bool adjust_workers(const Lead& lead, const std::function<void(std::exception_ptr)>& fail) {
    std::vector<std::pair<Need, std::uint32_t>> needs;
    std::size_t running = 0;
    for (std::uint32_t number = 0; number < size(); ++number) {
      needs.emplace_back(need_of(number), number);
      running += partitions_[number].worker.is_running() ? 1U : 0U;
      if (const auto replica = replica_of(number)) replica->prefer(placement_[number].front());
    }
    std::ranges::sort(needs);
    const std::size_t limit = options_.most_partitions.value_or(size());
    bool are_all_ready = true;
    for (std::size_t rank = 0; const auto& [need, number] : needs) {
      core::PartitionWorker& worker = partitions_[number].worker;
      const bool is_wanted = rank++ < limit && need != Need::none;
      // A cache that an earlier run has left is opened only to be emptied.
      const bool starts = !worker.is_running() && running < limit &&
                          (is_wanted || (partitions_[number].leader &&
                                         journal::Journal::exists_at(folder_of(number))));
      if (starts) worker.start(job_for(number, lead, fail));
      running += starts ? 1U : 0U;
      if (!is_wanted) worker.stop_following();
      const auto replica = worker.replica();
      are_all_ready = are_all_ready && (!is_wanted || (replica && replica->status().is_ready));
    }
    return are_all_ready;
  }

  [[nodiscard]] core::PartitionWorker::Job job_for(
      std::uint32_t number, const Lead& lead,
      const std::function<void(std::exception_ptr)>& fail) const {
    return {.open =
                [this, number, preferred = placement_[number].front()] {
                  auto replica = std::make_unique<core::ReplicaImpl>(
                      journal::cache_in_folder(folder_of(number)), journal_.partition(number),
                      engine_options_, replica_options_);
                  replica->prefer(preferred);
                  return replica;
                },
            .lead = [number, &lead](Term& term) { lead ? lead(number, term) : term.wait(); },
            .on_problem = [this](const std::string& problem) { report(problem); },
            .on_failure = fail,
            .retry_interval = lease() / 10};
  }

  void leave() {
    for (Partition& partition : partitions_) partition.worker.stop();
    try {
      std::ignore = log_->announce({replica_options_.name}, Duration::zero());
    } catch (const Unavailable&) {  // NOLINT(bugprone-empty-catch): its membership then expires
    }
    for (Partition& partition : partitions_) partition.worker.join();
  }

  std::filesystem::path cache_;
  SharedJournal journal_;
  Engine::Options engine_options_;
  Replica::Options replica_options_;
  Options options_;
  std::unique_ptr<journal::SharedLog> log_;
  std::vector<std::string> members_;  // as last seen
  std::size_t times_seen_ = 0;
  std::vector<std::vector<std::string>> placement_;
  std::string problem_;
  std::atomic<bool> is_ready_ = false;
  mutable std::mutex mutex_;  // Guards `failure_`, and each partition's `leader`.
  std::exception_ptr failure_;
  std::vector<Partition> partitions_;
};

PartitionedReplica::PartitionedReplica(const std::filesystem::path& cache, SharedJournal journal,
                                       Engine::Options engine_options,
                                       Replica::Options replica_options, Options options)
    : impl_(std::make_unique<Impl>(cache, std::move(journal), std::move(engine_options),
                                   std::move(replica_options), options)) {}
PartitionedReplica::~PartitionedReplica() = default;

void PartitionedReplica::run(const std::stop_token& stop, const Lead& lead) {
  impl_->run(stop, lead);
}

std::uint32_t PartitionedReplica::partition_of(std::string_view key) const {
  return recount::partition_of(key, impl_->size());
}

bool PartitionedReplica::with_engine(std::string_view key,
                                     const std::function<void(Engine&)>& use) const {
  const std::shared_ptr<core::ReplicaImpl> replica = impl_->replica_of(partition_of(key));
  return replica && replica->with_engine(use);
}

std::optional<LeaderInfo> PartitionedReplica::leader_of(std::string_view key) const {
  return impl_->leader_of(partition_of(key));
}

bool PartitionedReplica::is_ready() const { return impl_->is_ready(); }

std::map<std::uint32_t, Replica::Status> PartitionedReplica::status() const {
  std::map<std::uint32_t, Replica::Status> all;
  for (std::uint32_t number = 0; number < impl_->size(); ++number) {
    if (const auto replica = impl_->replica_of(number)) all[number] = replica->status();
  }
  return all;
}

MetricSet PartitionedReplica::metrics() const {
  MetricSet all;
  for (std::uint32_t number = 0; number < impl_->size(); ++number) {
    if (const auto replica = impl_->replica_of(number))
      all.add(replica->metrics(), {{"partition", std::to_string(number)}});
  }
  return all;
}

}  // namespace recount
