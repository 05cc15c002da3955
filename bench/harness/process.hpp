#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "bench/harness/suite.hpp"

namespace recount::bench {

struct Usage {
  Seconds elapsed{};
  std::uint64_t peak_bytes = 0;  // peak resident memory
  std::string output;
};

// Runs a program to its end, under GNU time. Throws Error unless it exits with that status.
Usage run_program(const std::vector<std::string>& command, int status = 0);

}  // namespace recount::bench
