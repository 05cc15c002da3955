#include <memory>

#include "bench/workloads/fleet.hpp"
#include "bench/trials.hpp"

namespace recount::bench {
namespace {

constexpr const char* bare = "bare MSM";
constexpr const char* replay = "replay: recount";
constexpr const char* replay_single = "replay: recount, written an event a commit";
constexpr const char* replay_fleet = "replay: recount, the fleet";
constexpr const char* replay_sqlite = "replay: SQLite";
constexpr const char* replay_keys = "replay: RocksDB, a key per event";
constexpr const char* reopening = "open after a clean close";
constexpr const char* past = "the state at a random time";
constexpr const char* history = "one resource's history";
constexpr const char* append = "append: recount";
constexpr const char* append_sqlite = "append: SQLite";
constexpr const char* append_keys = "append: RocksDB, a key per event";
constexpr const char* sync_loop = "durable: write and fdatasync";
constexpr const char* send = "durable: send";
constexpr const char* send32 = "durable: send from 32 threads";
constexpr const char* pipelined = "durable: post";

Lap replay_the_fleet(const Workshop& shop) {
  const auto write = [&](const std::filesystem::path& folder) {
    write_fleet(folder, shop.scale().deployments, shop.scale().pods_each);
  };
  return replay_journal(shop.kept("fleet", write), fleet_rules());
}

}  // namespace

// Those that are compared run close together.
Contest engine_contest(const Workshop& shop) {
  const char* event = "an event";
  const auto random = std::make_shared<std::mt19937>(1);
  return {
      .contenders =
          {{replay_sqlite, event, [&] { return replay_store(shop, "SQLite", open_sqlite); }},
           {replay_keys, event, [&] { return replay_store(shop, "RocksDB", open_key_per_event); }},
           {replay_single, event, [&] { return replay_flat(shop, shop.single_journal()); }},
           {replay, event, [&] { return replay_flat(shop, shop.batched_journal()); }},
           {bare, event, [&] { return run_bare(shop, &BareLinks::run); }},
           {"bare MSM, prefetching", event,
            [&] { return run_bare(shop, &BareLinks::run_prefetching); }},
           {replay_fleet, "a record", [&] { return replay_the_fleet(shop); }},
           {reopening, "", [&] { return reopen(shop); }},
           {past, "", [&, random] { return ask_at_random_times(shop, *random); }},
           {history, "", [&, random] { return ask_for_histories(shop, *random); }},
           {sync_loop, event, [&] { return append_and_sync_a_file(shop); }},
           {send, event, [&] { return send_durably(shop, 1); }},
           {send32, event, [&] { return send_durably(shop, 32); }},
           {pipelined, event, [&] { return post_durably(shop); }},
           {append, event, [&] { return append_to_journal(shop); }},
           {append_keys, event, [&] { return append_to_store(shop, open_key_per_event); }},
           {append_sqlite, event, [&] { return append_to_store(shop, open_sqlite); }}},
      .ratios = {{"replay_vs_sqlite", replay, {replay_sqlite}, 4},
                 {"replay_vs_key_per_event", replay, {replay_keys}, 5},
                 {"replay_vs_bare_msm", replay, {bare}, 0.5},
                 {"fleet_vs_bare_msm", replay_fleet, {bare}, 0.08},
                 {"replay_single_vs_batched", replay_single, {replay}, 0.8},
                 {"append_vs_best_store", append, {append_sqlite, append_keys}, 5},
                 {"send_vs_fsync", send, {sync_loop}, 0.7},
                 {"send32_vs_fsync", send32, {sync_loop}, 8},
                 {"pipelined_vs_fsync", pipelined, {sync_loop}, 100},
                 {"reopen_vs_replay", reopening, {replay}, 8, true},
                 {"at_vs_replay", past, {replay}, 8, true},
                 {"history_vs_replay", history, {replay}, 20, true}}};
}

}  // namespace recount::bench
