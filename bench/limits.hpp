#pragma once

// The long run: sizes, latencies, recovery, and how time, memory and disk grow with the job.

#include <filesystem>
#include <iosfwd>

#include "bench/workloads/fixture.hpp"

namespace recount::bench {

inline constexpr double megabyte = 1e6;

// `log_bytes` is the size of the largest audit log to import.
void show_limits(const Fixture& fixture, std::uint64_t log_bytes, std::ostream& out);

// Times questions about a large made-up cluster, checks their answers, and prints the limits.
void show_large_cluster(const Fixture& fixture, std::ostream& out);

// Runs a host with a retention limit while links are created and removed, and prints its disk and
// memory use after each tenth of the run.
void show_soak(const Fixture& fixture, std::uint64_t events, std::ostream& out);

// Runs as a process of its own: sends the flat workload to a new journal, and dies of SIGKILL.
void write_and_crash(const std::filesystem::path& folder, std::size_t links, std::size_t events);

}  // namespace recount::bench
