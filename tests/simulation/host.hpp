#pragma once

// The workload of the crash simulator.

#include <filesystem>

#include <recount/engine.hpp>

#include "tests/simulation/model.hpp"
#include "tests/support/ledger.hpp"
#include "tests/support/random.hpp"
#include "tests/support/storage.hpp"

namespace recount::test {

// A host that takes random actions, and tracks them in a model that outlives its crashes. Its calls
// throw IoError if the disk fails, and BrokenGuarantee if the journal is wrong.
class SimulatedHost {
 public:
  SimulatedHost(std::filesystem::path folder, Retention retention)
      : folder_(std::move(folder)), retention_(retention) {}

  [[nodiscard]] static Rules rules() { return Rules::of<Ledger, Pool>(); }

  // Opens the journal, checks the state and the history against the model, and verifies the
  // journal.
  void open();
  void take_random_action(Random& rng);
  void step_clock_back(Random& rng) { clock_ = latest_time_ - std::chrono::minutes(rng.below(60)); }
  [[nodiscard]] Engine& engine() { return engine_.value(); }
  void stop() { engine_.reset(); }

 private:
  struct KeyedSend {
    std::string key;
    std::size_t ledger = 0;
    std::int64_t number = 0;
    Time time;
    std::optional<Sequence> sequence;  // Set once the send has been acknowledged.
  };

  [[nodiscard]] Handle<Ledger> ledger(std::size_t index);
  [[nodiscard]] ModelState read_state();
  void check_history();
  void send_entry(Random& rng);
  void post_entries(Random& rng);
  void send_batch(Random& rng);
  void send_keyed(KeyedSend& send);
  void use_key(Random& rng);
  void change_volume(Random& rng);
  void set_timer(Random& rng);
  void move_clock(Random& rng);
  void subscribe(Random& rng);
  void roll_back_batch(Random& rng);
  void roll_back_nested_batch(Random& rng);
  void throw_out_of_batch(Random& rng);
  void make_unmodelled_change(Random& rng, std::array<std::int64_t, 3>& entries);

  std::filesystem::path folder_;
  Retention retention_;
  std::optional<Engine> engine_;
  Model model_;
  Time clock_ = std::chrono::sys_days(std::chrono::year(2026) / 1 / 1);
  Time latest_time_ = clock_;
  std::vector<KeyedSend> keyed_sends_;
  std::map<Sequence, std::size_t> delivered_;  // A hash of each record that the subscriber got.
};

}  // namespace recount::test
