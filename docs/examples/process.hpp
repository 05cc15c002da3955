#pragma once

#include <fcntl.h>
#include <spawn.h>
#include <sys/file.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <string>
#include <system_error>

// A child process that outlives the supervisor, and that the next supervisor can find again.
//
// If the supervisor started the process and then recorded its pid, a crash between those two steps
// would leave an untracked process. So each process is identified by a file instead. The process
// inherits a lock on the file when it starts, and writes its own pid into the file. The process is
// running as long as the lock is held.
class Process {
 public:
  explicit Process(std::filesystem::path file)
      : file_(std::move(file)),
        descriptor_(open(file_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600)) {
    if (descriptor_ < 0) throw std::system_error(errno, std::generic_category(), file_);
    was_running_ = flock(descriptor_, LOCK_EX | LOCK_NB) != 0;
  }
  ~Process() { close(descriptor_); }
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  [[nodiscard]] bool was_running() const { return was_running_; }

  void start(const std::string& command) const {
    std::filesystem::resize_file(file_, 0);
    std::string shell = "sh";
    std::string flag = "-c";
    std::string script = "echo $$ >&9 && exec " + command;
    const std::array<char*, 4> arguments{shell.data(), flag.data(), script.data(), nullptr};

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, descriptor_, 9);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);  // the child gets an empty signal mask
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
    const int error =
        posix_spawn(nullptr, "/bin/sh", &actions, &attributes, arguments.data(), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) throw std::system_error(error, std::generic_category(), command);
  }

  // Kills the process group. It does nothing if the process has not written its pid yet.
  void kill() const {
    if (pid_t pid = 0; std::ifstream(file_) >> pid && pid > 1) ::kill(-pid, SIGKILL);
  }

  void remove_pid_file() const { std::filesystem::remove(file_); }

 private:
  std::filesystem::path file_;
  int descriptor_;
  bool was_running_ = false;
};
