#pragma once

// Runs a program as a child process, for tests that need signals or a second process.

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <functional>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "tests/support/scratch.hpp"

namespace recount::test {

// Polls until the condition is true, and returns false if it is still false after a minute. The
// timeout exists only to keep a broken test from hanging.
inline bool eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(60);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return true;
}

// A child process that runs one of the programs built in the same folder as the tests. The
// destructor kills the process if it is still running.
class Program {
 public:
  explicit Program(std::vector<std::string> command) {
    command.at(0) = std::filesystem::read_symlink("/proc/self/exe").parent_path() / command.at(0);
    std::vector<char*> arguments(command.size() + 1);
    for (std::size_t index = 0; index < command.size(); ++index)
      arguments[index] = command[index].data();
    const std::string log = scratch_.write("log", "");
    posix_spawn_file_actions_t actions{};
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log.c_str(), O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    const int error =
        posix_spawn(&process_, arguments[0], &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) throw std::system_error(error, std::generic_category(), command[0]);
  }
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program() { end(SIGKILL); }

  // Everything that the program has written so far to standard output and standard error.
  [[nodiscard]] std::string output() const { return read_file(scratch_ / "log"); }
  [[nodiscard]] bool wait_for_output(const std::string& text) const {
    return eventually([&] { return output().find(text) != std::string::npos; });
  }

  // Sends the signal, unless it is 0, and waits for the program to end. Returns the exit status, or
  // the negated number of the signal that killed the program.
  int end(int signal = 0) {
    if (!exit_status_) {
      int status = 0;
      ::kill(process_, signal);
      waitpid(process_, &status, 0);
      exit_status_ = WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status);
    }
    return *exit_status_;
  }

 private:
  Scratch scratch_;
  pid_t process_ = 0;
  std::optional<int> exit_status_;
};

}  // namespace recount::test
