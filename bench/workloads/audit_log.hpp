#pragma once

#include <cstdint>
#include <filesystem>

#include "bench/harness/process.hpp"
#include "bench/workloads/fixture.hpp"

namespace recount::bench {

// A made-up audit log of at least that size, in which ReplicaSets replace their Pods over and over.
[[nodiscard]] std::filesystem::path made_up_log(const Fixture& fixture, std::uint64_t bytes);
[[nodiscard]] std::filesystem::path unzipped_log(const Fixture& fixture,
                                                 const std::filesystem::path& zipped);

// Imports the log with the `recount` command that is in the same folder as this program.
Usage import_log(const Fixture& fixture, const std::filesystem::path& log);

void add_import(Suite& suite, const Fixture& fixture, const std::filesystem::path& log);

}  // namespace recount::bench
