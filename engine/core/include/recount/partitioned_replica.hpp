#pragma once

// Spreads a host's resources over a fixed number of shared journals, called partitions, and spreads
// the leaders of those over the replicas that are running. No link, batch, idempotency key, cursor
// or order of records crosses partitions. See docs/replication.md.

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string_view>

#include <recount/replica.hpp>

namespace recount {

// The partition of a key, from 0: the 64-bit XXH3 of the key, modulo `partitions`. This never
// changes. Give a parent and its children the same key, such as their namespace.
[[nodiscard]] std::uint32_t partition_of(std::string_view key, std::uint32_t partitions);

// One member of a group of processes that share the partitions of a journal. Any thread may call
// the functions other than `run`.
class PartitionedReplica {
 public:
  struct Options {
    // From 1 to 4096. The number is fixed when the journal is created.
    std::uint32_t partitions = 0;
    // How many replicas follow each partition, besides its leader.
    std::uint32_t standbys = 1;
    // The most partitions that this replica leads or follows at once, which bounds its memory.
    // Without a limit, a replica that runs alone takes them all.
    std::optional<std::uint32_t> most_partitions;
  };

  // Runs a partition's work, such as a Runtime, until `Term::wait` returns.
  using Lead = std::function<void(std::uint32_t partition, Term& term)>;

  // `cache` gets a folder for each partition. The engine's options, including the retention, apply
  // to each partition. `on_problem` and `log` are called from several threads. Throws like
  // Replica's constructor, and WrongJournal if the journal has another number of partitions.
  PartitionedReplica(const std::filesystem::path& cache, SharedJournal journal,
                     Engine::Options engine_options, Replica::Options replica_options,
                     Options options);
  ~PartitionedReplica();
  PartitionedReplica(const PartitionedReplica&) = delete;
  PartitionedReplica& operator=(const PartitionedReplica&) = delete;

  // Follows and leads this replica's share of the partitions until a stop is requested, and then
  // hands them over. For each term it calls `lead`, if that is set, on a thread of the partition.
  //
  // If a partition throws like `Replica::lead`, or `lead` throws anything but Deposed, `run` hands
  // over every partition, and throws that exception.
  void run(const std::stop_token& stop, const Lead& lead = {});

  [[nodiscard]] std::uint32_t partition_of(std::string_view key) const;
  // Like `Replica::with_engine`, for the key's partition. If it returns false, forward the request
  // to `leader_of(key)`, or try again.
  [[nodiscard]] bool with_engine(std::string_view key,
                                 const std::function<void(Engine&)>& use) const;
  // Who leads the key's partition. The answer may be a tenth of a lease old. Does not block.
  [[nodiscard]] std::optional<LeaderInfo> leader_of(std::string_view key) const;
  // Whether this replica has found its share of the partitions, and each of those is ready. Use it
  // for a readiness probe. Does not block.
  [[nodiscard]] bool is_ready() const;
  // The status of each partition that this replica leads or follows. Does not block.
  [[nodiscard]] std::map<std::uint32_t, Replica::Status> status() const;
  // The metrics of those partitions, each with the label "partition".
  [[nodiscard]] MetricSet metrics() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace recount
