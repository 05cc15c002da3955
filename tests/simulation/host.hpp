#pragma once

// The workload of the crash simulator.

#include <filesystem>
#include <functional>
#include <set>

#include <recount/engine.hpp>

#include "tests/simulation/build.hpp"
#include "tests/simulation/clock.hpp"
#include "tests/simulation/model.hpp"
#include "tests/support/hosting.hpp"
#include "tests/support/ledger.hpp"
#include "tests/support/random.hpp"
#include "tests/support/storage.hpp"

namespace recount::test {

// What the host is doing when a crash comes.
enum class Stage : std::uint8_t {
  recovery,
  deploy,
  migration,
  checkpoint,
  work,
  erasure,
  upkeep,
  backup,
  closing,
  pruning
};
constexpr auto names(Stage /*unused*/) {
  return std::array{"recovery",
                    "a deploy or a rollback",
                    "the migration of format 1",
                    "a checkpoint",
                    "work",
                    "an erasure",
                    "a snapshot, compaction or retention",
                    "backup",
                    "closing",
                    "pruning"};
}

struct HostCounts {
  std::size_t deploys = 0;
  std::size_t rollbacks = 0;
  std::size_t refusals = 0;
  std::size_t checkpoints = 0;
  std::size_t abandoned_deploys = 0;  // The release lacked a state that a worker was in.
  std::size_t leaps = 0;
  std::size_t past_states = 0;  // Answers of `Engine::at` that were checked.
  std::size_t erasures = 0;
  std::size_t kept_uptime_timers = 0;  // They were still running after a restart.
};

// A host that takes random actions, and tracks them in a model that outlives its crashes. Its calls
// throw IoError if the disk fails, and BrokenGuarantee if the journal is wrong.
class SimulatedHost {
 public:
  using StageObserver = std::function<void(Stage)>;

  // `first` is the state of the journal that is in the folder, if there is one.
  SimulatedHost(std::filesystem::path folder, Retention retention,
                const std::optional<ModelState>& first, HostCounts& counts)
      : folder_(std::move(folder)),
        retention_(retention),
        counts_(&counts),
        model_(first.value_or(ModelState())) {
    if (first) opened_releases_.insert(first->release);
  }

  [[nodiscard]] Rules rules() const { return build().rules(); }
  [[nodiscard]] bool is_of_format_1() const;

  // These three are called while the host is stopped.
  void choose_release(Random& rng);
  void pass_downtime(Random& rng);
  void reboot() { clock_.reboot(); }

  // Opens the journal, and checks the state and the history against the model. Calls `begin` at the
  // start of each stage.
  void open(const StageObserver& begin);
  void take_random_action(Random& rng);
  // Removes a tenant, calls `begin`, and forgets every tenant that has been removed.
  void erase_tenants(Random& rng, const StageObserver& begin);
  void check_verifies(const std::filesystem::path& folder,
                      const std::set<std::string>& digests) const;
  [[nodiscard]] Engine& engine() { return engine_.value(); }
  void close();
  void stop() { engine_.reset(); }

 private:
  struct KeyedSend {
    std::string key;
    std::size_t ledger = 0;
    std::int64_t number = 0;
    Time time;
    std::optional<Sequence> sequence;  // Set once the send has been acknowledged.
  };

  [[nodiscard]] const Build& build() const { return Build::of(release_); }

  // In host_deploy.cpp.
  [[nodiscard]] bool try_open(const StageObserver& begin);
  void start_engine();
  void check_refusal(const std::string& refusal);
  [[nodiscard]] std::size_t take_checkpoint();
  [[nodiscard]] bool has_forgotten_revision() const;

  // In host_fleet.cpp.
  [[nodiscard]] FleetState read_fleet();
  void change_workers(Random& rng);
  void make_unmodelled_worker_change(Random& rng);
  void remember_fleet();
  void check_past(Random& rng);
  void check_worker_history(Random& rng);

  // In host_tenants.cpp.
  [[nodiscard]] std::map<std::string, Tenancy> read_tenants();
  void change_tenant(Random& rng);
  void add_tenant();
  void advance_tenant(const std::string& space, bool skips_failure);
  void forget_removed_tenants();
  void check_tenants_are_erased();
  void check_uptime_timers();

  [[nodiscard]] Handle<Ledger> ledger(std::size_t index);
  [[nodiscard]] ModelState read_state();
  void check_recovery();
  void check_history();
  void check_earlier_state(Random& rng);
  void forget_expired_keys();
  void send_entry(Random& rng);
  void post_entries(Random& rng);
  void send_batch(Random& rng);
  void send_keyed(KeyedSend& send);
  void use_key(Random& rng);
  void change_volume(Random& rng);
  void set_timer(Random& rng);
  void move_clock(Random& rng);
  void subscribe(Random& rng);
  void read_records(bool acknowledges);
  void roll_back_batch(Random& rng);
  void roll_back_nested_batch(Random& rng);
  void throw_out_of_batch(Random& rng);
  void make_unmodelled_change(Random& rng, std::array<std::int64_t, 3>& entries);

  std::filesystem::path folder_;
  Retention retention_;
  HostCounts* counts_;
  SimulatedClock clock_;
  std::optional<Engine> engine_;
  Time now_;  // The engine's time, which stands still until the clock is moved.
  Model model_;
  std::size_t release_ = 0;  // The release that is running, or that is to be opened next.
  std::set<std::size_t> opened_releases_;
  bool ends_in_snapshot_ = false;  // True only if that is certain.
  std::map<Sequence, FleetState> past_;
  std::vector<KeyedSend> keyed_sends_;
  std::map<Sequence, std::size_t> delivered_;  // A hash of each record that the subscriber got.
  std::size_t tenants_added_ = 0;
  std::set<std::string> unforgotten_;  // Every tenant that the history may hold.
  std::set<std::string> forgotten_;    // Those whose absence from the files is yet to be checked.
  bool is_erasing_ = false;
  std::set<std::string> beating_;  // The tenants for which no uptime has passed.
};

}  // namespace recount::test
