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

// A child process that outlives the supervisor, and that the next one finds again.
//
// To start it and then record its pid would leave a stray after a crash between the two. So it is
// known by a file, whose lock it inherits as it is born, and into which it writes its own pid.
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
    posix_spawnattr_init(&attributes);  // with an empty mask of signals
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
    const int error =
        posix_spawn(nullptr, "/bin/sh", &actions, &attributes, arguments.data(), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) throw std::system_error(error, std::generic_category(), command);
  }

  // It does nothing to one that has not written its pid yet.
  void kill() const {
    if (pid_t pid = 0; std::ifstream(file_) >> pid && pid > 1) ::kill(-pid, SIGKILL);
  }

  void remove_pid_file() const { std::filesystem::remove(file_); }

 private:
  std::filesystem::path file_;
  int descriptor_;
  bool was_running_ = false;
};
