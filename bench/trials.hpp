#pragma once

// What is timed. Each checks its result, outside the time, and throws Error if that is wrong.

#include <filesystem>
#include <random>

#include <recount/rules.hpp>

#include "bench/baselines/event_store.hpp"
#include "bench/workloads/fixture.hpp"

namespace recount::bench {

// reading_laps.cpp
Lap run_bare(const Workshop& shop, void (BareLinks::*run)(std::span<const Addressed>));
Lap replay_store(const Workshop& shop, std::string_view name, EventStore::Opener open);
// Opens the journal, verifies every transition from the first record on, and takes the digest.
Lap replay_journal(const std::filesystem::path& folder, const Rules& rules);
Lap replay_flat(const Workshop& shop, const std::filesystem::path& folder);
Lap reopen(const Workshop& shop);
Lap ask_at_random_times(const Workshop& shop, std::mt19937& random);
Lap ask_for_histories(const Workshop& shop, std::mt19937& random);

// writing_laps.cpp
Lap append_to_store(const Workshop& shop, EventStore::Opener open);
Lap append_to_journal(const Workshop& shop);
Lap append_and_sync_a_file(const Workshop& shop);
Lap send_durably(const Workshop& shop, std::size_t threads);
Lap post_durably(const Workshop& shop);

// All of the above. It must not outlive the workshop.
[[nodiscard]] Contest engine_contest(const Workshop& shop);

}  // namespace recount::bench
