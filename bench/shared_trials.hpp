#pragma once

// The timed runs of a shared journal. They leave their journals in the database, so give them a
// database that can be thrown away.

#include <filesystem>
#include <string>

#include "bench/workloads/fixture.hpp"

namespace recount::bench {

// The suite must not outlive the fixture.
void add_shared_journal(Suite& suite, const Fixture& fixture, const std::string& connection);

// Measures the room that a commit of one event, and a snapshot, take in the database.
[[nodiscard]] std::string describe_log_sizes(const Fixture& fixture, const std::string& connection);

// Runs as a process of its own: leads a new journal with that many links, prints its process id,
// and hands over on SIGTERM.
void lead_until_signal(const std::string& connection, const std::string& name,
                       const std::filesystem::path& cache, std::size_t links);

}  // namespace recount::bench
