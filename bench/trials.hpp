#pragma once

// The timed runs. Each checks its result after the clock has stopped, and throws Error if the
// result is wrong.

#include <filesystem>
#include <random>

#include <recount/rules.hpp>

#include "bench/baselines/event_store.hpp"
#include "bench/baselines/same_job_store.hpp"
#include "bench/workloads/fixture.hpp"

namespace recount::bench {

// read_trials.cpp
Trial run_bare(const Fixture& fixture, void (BareLinks::*run)(std::span<const AddressedEvent>));
Trial replay_store(const Fixture& fixture, std::string_view name, EventStore::Opener open);
Trial replay_same_job(const Fixture& fixture, std::string_view name, SameJobStore::Opener open);
// Opens the journal, verifies every transition from the first record on, and takes the digest.
Trial replay_journal(const std::filesystem::path& folder, const Rules& rules);
Trial replay_flat(const Fixture& fixture, const std::filesystem::path& folder, std::size_t threads);
Trial reopen(const Fixture& fixture);
Trial ask_at_random_times(const Fixture& fixture, std::mt19937& random);
Trial ask_for_histories(const Fixture& fixture, std::mt19937& random);

// write_trials.cpp
struct Sent {
  Seconds elapsed{};
  std::vector<AddressedEvent> events;
};
// Sends events for a fixed time. Thread N has the links whose number is N modulo `threads`, so each
// link's events keep their order.
Sent send_from_threads(const Fixture& fixture, std::size_t threads,
                       const std::function<void(const AddressedEvent&)>& send);
Trial append_to_store(const Fixture& fixture, EventStore::Opener open);
Trial append_to_journal(const Fixture& fixture);
Trial append_and_sync_a_file(const Fixture& fixture);
Trial send_durably(const Fixture& fixture, std::size_t threads);
Trial send_to_same_job(const Fixture& fixture, std::size_t threads, SameJobStore::Opener open);
Trial post_durably(const Fixture& fixture);

// query_trials.cpp
[[nodiscard]] Suite query_suite(const Fixture& fixture);

// The suite of all these trials. It must not outlive the fixture.
[[nodiscard]] Suite engine_suite(const Fixture& fixture);

}  // namespace recount::bench
