#include <memory>

#include "bench/trials.hpp"
#include "bench/workloads/fleet.hpp"

namespace recount::bench {
namespace {

constexpr const char* bare = "bare MSM";
constexpr const char* replay = "replay: recount";
constexpr const char* replay_single = "replay: recount, written an event a commit";
constexpr const char* replay_fleet = "replay: recount, the fleet";
constexpr const char* replay_sqlite = "replay: SQLite";
constexpr const char* replay_keys = "replay: RocksDB, a key per event";
constexpr const char* reopening = "open after a clean close";
constexpr const char* state_at_time = "the state at a random time";
constexpr const char* one_history = "one resource's history";
constexpr const char* append = "append: recount";
constexpr const char* append_sqlite = "append: SQLite";
constexpr const char* append_keys = "append: RocksDB, a key per event";
constexpr const char* sync_loop = "durable: write and fdatasync";
constexpr const char* send_one = "durable: send";
constexpr const char* send32 = "durable: send from 32 threads";
constexpr const char* pipelined = "durable: post";

Trial replay_the_fleet(const Fixture& fixture) {
  const auto write = [&](const std::filesystem::path& folder) {
    write_fleet(folder, fixture.scale().deployments, fixture.scale().pods_each);
  };
  return replay_journal(fixture.cached("fleet", write), fleet_rules());
}

}  // namespace

// Benchmarks that are compared are listed together, so that they run at nearly the same time.
Suite engine_suite(const Fixture& fixture) {
  const char* event = "an event";
  const auto random = std::make_shared<std::mt19937>(1);
  return {
      .benchmarks =
          {{replay_sqlite, event, [&] { return replay_store(fixture, "SQLite", open_sqlite); }},
           {replay_keys, event,
            [&] { return replay_store(fixture, "RocksDB", open_key_per_event); }},
           {replay_single, event, [&] { return replay_flat(fixture, fixture.single_journal()); }},
           {replay, event, [&] { return replay_flat(fixture, fixture.batched_journal()); }},
           {bare, event, [&] { return run_bare(fixture, &BareLinks::run); }},
           {"bare MSM, prefetching", event,
            [&] { return run_bare(fixture, &BareLinks::run_prefetching); }},
           {replay_fleet, "a record", [&] { return replay_the_fleet(fixture); }},
           {reopening, "", [&] { return reopen(fixture); }},
           {state_at_time, "", [&, random] { return ask_at_random_times(fixture, *random); }},
           {one_history, "", [&, random] { return ask_for_histories(fixture, *random); }},
           {sync_loop, event, [&] { return append_and_sync_a_file(fixture); }},
           {send_one, event, [&] { return send_durably(fixture, 1); }},
           {send32, event, [&] { return send_durably(fixture, 32); }},
           {pipelined, event, [&] { return post_durably(fixture); }},
           {append, event, [&] { return append_to_journal(fixture); }},
           {append_keys, event, [&] { return append_to_store(fixture, open_key_per_event); }},
           {append_sqlite, event, [&] { return append_to_store(fixture, open_sqlite); }}},
      .ratios = {{"replay_vs_sqlite", replay, {replay_sqlite}, 4},
                 {"replay_vs_key_per_event", replay, {replay_keys}, 5},
                 {"replay_vs_bare_msm", replay, {bare}, 0.5},
                 {"fleet_vs_bare_msm", replay_fleet, {bare}, 0.08},
                 {"replay_single_vs_batched", replay_single, {replay}, 0.8},
                 {"append_vs_best_store", append, {append_sqlite, append_keys}, 5},
                 {"send_vs_fsync", send_one, {sync_loop}, 0.7},
                 {"send32_vs_fsync", send32, {sync_loop}, 8},
                 {"pipelined_vs_fsync", pipelined, {sync_loop}, 100},
                 {"reopen_vs_replay", reopening, {replay}, 8, true},
                 {"at_vs_replay", state_at_time, {replay}, 8, true},
                 {"history_vs_replay", one_history, {replay}, 20, true}}};
}

}  // namespace recount::bench
