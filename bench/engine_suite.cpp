#include <algorithm>
#include <iterator>
#include <memory>

#include "bench/trials.hpp"
#include "bench/workloads/fleet.hpp"

namespace recount::bench {
namespace {

constexpr const char* bare = "bare MSM";
constexpr const char* replay = "replay: recount";
constexpr const char* replay_on_two = "replay: recount, two threads";
constexpr const char* replay_on_all = "replay: recount, all cores";
constexpr const char* replay_single = "replay: recount, written an event a commit";
constexpr const char* replay_fleet = "replay: recount, the fleet";
constexpr const char* replay_fleet_on_two = "replay: recount, the fleet, two threads";
constexpr const char* replay_sqlite = "replay: SQLite";
constexpr const char* replay_keys = "replay: RocksDB, a key per event";
constexpr const char* replay_sqlite_job = "replay: SQLite, same job";
constexpr const char* replay_rocksdb_job = "replay: RocksDB, same job";
constexpr const char* reopening = "open after a clean close";
constexpr const char* state_at_time = "the state at a random time";
constexpr const char* one_history = "one resource's history";
constexpr const char* append = "append: recount";
constexpr const char* append_sqlite = "append: SQLite";
constexpr const char* append_keys = "append: RocksDB, a key per event";
constexpr const char* sync_loop = "durable: write and fdatasync";
constexpr const char* send_one = "durable: send";
constexpr const char* send32 = "durable: send from 32 threads";
constexpr const char* send_sqlite = "durable: SQLite, same job";
constexpr const char* send_rocksdb = "durable: RocksDB, same job";
constexpr const char* send32_sqlite = "durable: SQLite, same job, 32 threads";
constexpr const char* send32_rocksdb = "durable: RocksDB, same job, 32 threads";
constexpr const char* pipelined = "durable: post";

Trial replay_the_fleet(const Fixture& fixture, std::size_t threads) {
  const auto write = [&](const std::filesystem::path& folder) {
    write_fleet(folder, fixture.scale().deployments, fixture.scale().pods_each);
  };
  return replay_journal(fixture.cached("fleet", write), fleet_rules().limit_threads(threads));
}

// In each list, benchmarks that are compared are together, so that they run at nearly the same
// time.
std::vector<Benchmark> reading_benchmarks(const Fixture& fixture) {
  const char* event = "an event";
  const auto random = std::make_shared<std::mt19937>(1);
  const auto replay_batched = [&](std::size_t threads) {
    return [&fixture, threads] { return replay_flat(fixture, fixture.batched_journal(), threads); };
  };
  return {
      {replay_sqlite, event, [&] { return replay_store(fixture, "SQLite", open_sqlite); }},
      {replay_keys, event, [&] { return replay_store(fixture, "RocksDB", open_key_per_event); }},
      {replay_single, event, [&] { return replay_flat(fixture, fixture.single_journal(), 1); }},
      {replay, event, replay_batched(1)},
      {replay_on_two, event, replay_batched(2)},
      {replay_on_all, event, replay_batched(Rules().threads())},
      {replay_sqlite_job, event,
       [&] { return replay_same_job(fixture, "SQLite-same-job", open_same_job_sqlite); }},
      {replay_rocksdb_job, event,
       [&] { return replay_same_job(fixture, "RocksDB-same-job", open_same_job_rocksdb); }},
      {bare, event, [&] { return run_bare(fixture, &BareLinks::run); }},
      {"bare MSM, prefetching", event,
       [&] { return run_bare(fixture, &BareLinks::run_prefetching); }},
      {replay_fleet, "a record", [&] { return replay_the_fleet(fixture, 1); }},
      {replay_fleet_on_two, "a record", [&] { return replay_the_fleet(fixture, 2); }},
      {reopening, "", [&] { return reopen(fixture); }},
      {state_at_time, "", [&, random] { return ask_at_random_times(fixture, *random); }},
      {one_history, "", [&, random] { return ask_for_histories(fixture, *random); }}};
}

std::vector<Benchmark> writing_benchmarks(const Fixture& fixture) {
  const char* event = "an event";
  return {
      {send_rocksdb, event, [&] { return send_to_same_job(fixture, 1, open_same_job_rocksdb); }},
      {send_sqlite, event, [&] { return send_to_same_job(fixture, 1, open_same_job_sqlite); }},
      {send_one, event, [&] { return send_durably(fixture, 1); }},
      {sync_loop, event, [&] { return append_and_sync_a_file(fixture); }},
      {send32, event, [&] { return send_durably(fixture, 32); }},
      {send32_sqlite, event, [&] { return send_to_same_job(fixture, 32, open_same_job_sqlite); }},
      {send32_rocksdb, event, [&] { return send_to_same_job(fixture, 32, open_same_job_rocksdb); }},
      {pipelined, event, [&] { return post_durably(fixture); }},
      {append, event, [&] { return append_to_journal(fixture); }},
      {append_keys, event, [&] { return append_to_store(fixture, open_key_per_event); }},
      {append_sqlite, event, [&] { return append_to_store(fixture, open_sqlite); }}};
}

}  // namespace

Suite engine_suite(const Fixture& fixture) {
  std::vector<Benchmark> benchmarks = reading_benchmarks(fixture);
  std::ranges::move(writing_benchmarks(fixture), std::back_inserter(benchmarks));
  Suite suite{
      .benchmarks = std::move(benchmarks),
      .ratios = {{"replay_vs_sqlite", replay, {replay_sqlite}, 2.5},
                 {"replay_vs_key_per_event", replay, {replay_keys}, 3.5},
                 {"replay_vs_bare_msm", replay, {bare}, 0.27},
                 {"fleet_vs_bare_msm", replay_fleet, {bare}, 0.025},
                 {"replay_two_cores", replay_on_two, {replay}, 1.6},
                 {"fleet_two_cores", replay_fleet_on_two, {replay_fleet}, 1.6},
                 {"replay_vs_same_job", replay_on_all, {replay_sqlite_job, replay_rocksdb_job}, 6},
                 {"replay_single_vs_batched", replay_single, {replay}, 0.8},
                 {"append_vs_best_store", append, {append_sqlite, append_keys}, 5},
                 {"send_vs_same_job", send_one, {send_sqlite, send_rocksdb}, 1},
                 {"send32_vs_same_job", send32, {send32_sqlite, send32_rocksdb}, 1.3},
                 {"send_vs_fsync", send_one, {sync_loop}, 0.7},
                 {"send32_vs_fsync", send32, {sync_loop}, 8},
                 {"pipelined_vs_fsync", pipelined, {sync_loop}, 100},
                 {"reopen_vs_replay", reopening, {replay}, 8, true},
                 {"at_vs_replay", state_at_time, {replay}, 8, true},
                 {"history_vs_replay", one_history, {replay}, 20, true}}};
  Suite queries = query_suite(fixture);
  std::ranges::move(queries.benchmarks, std::back_inserter(suite.benchmarks));
  std::ranges::move(queries.ratios, std::back_inserter(suite.ratios));
  return suite;
}

}  // namespace recount::bench
