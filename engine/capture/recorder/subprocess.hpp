#pragma once

#include <sys/types.h>

#include <array>
#include <chrono>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace recount::capture {

// Another program, found on the PATH and run with no shell and no input. It is killed with this.
class Subprocess {
 public:
  // `default_environment` are for its environment, as NAME=VALUE. Throws std::system_error if it
  // cannot start.
  Subprocess(std::vector<std::string> command, std::vector<std::string> default_environment);
  Subprocess(const Subprocess&) = delete;
  Subprocess& operator=(const Subprocess&) = delete;
  ~Subprocess() { terminate(); }

  // Returns when one of them has something to read, when a signal comes, or after that long.
  static void await(std::span<const Subprocess* const> processes, std::chrono::milliseconds limit);

  // Appends what it has printed, without waiting. Once that is all, returns whether it succeeded.
  [[nodiscard]] std::optional<bool> read();

  std::string out;
  std::string err;

 private:
  void terminate();

  std::array<int, 2> pipes_{-1, -1};  // of `out` and `err`
  pid_t pid_ = 0;
};

}  // namespace recount::capture
