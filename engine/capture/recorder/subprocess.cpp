#include "engine/capture/recorder/subprocess.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <system_error>
#include <utility>

namespace recount::capture {
namespace {

void drain(int& pipe, std::string& into) {
  std::array<char, 1U << 16U> piece{};
  ssize_t size = -1;
  while (pipe >= 0 && (size = ::read(pipe, piece.data(), piece.size())) > 0)
    into.append(piece.data(), static_cast<std::size_t>(size));
  if (size == 0) close(std::exchange(pipe, -1));
}

}  // namespace

Subprocess::Subprocess(std::vector<std::string> command) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  std::array<int, 2> theirs{-1, -1};
  int error = 0;
  for (std::size_t stream = 0; stream < pipes_.size(); ++stream) {
    std::array<int, 2> ends{-1, -1};
    if (pipe2(ends.data(), O_CLOEXEC) != 0 || fcntl(ends[0], F_SETFL, O_NONBLOCK) != 0)
      error = errno;
    pipes_[stream] = ends[0];
    theirs[stream] = ends[1];
    posix_spawn_file_actions_adddup2(&actions, ends[1],
                                     stream == 0 ? STDOUT_FILENO : STDERR_FILENO);
  }
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  pid_t process = 0;
  if (error == 0)
    error = posix_spawnp(&process, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  for (const int end : theirs) close(end);
  if (error != 0) {
    close_pipes();
    throw std::system_error(error, std::generic_category());
  }
  running_ = process;
}

Subprocess::~Subprocess() {
  close_pipes();
  if (!running_) return;
  kill(*running_, SIGKILL);
  waitpid(*running_, nullptr, 0);
}

void Subprocess::close_pipes() {
  for (const int pipe : pipes_) {
    if (pipe >= 0) close(pipe);
  }
}

void Subprocess::await(std::span<const Subprocess* const> processes,
                       std::chrono::milliseconds limit) {
  std::vector<pollfd> pipes;
  for (const Subprocess* process : processes) {
    for (const int pipe : process->pipes_) pipes.push_back({.fd = pipe, .events = POLLIN});
  }
  poll(pipes.data(), pipes.size(), static_cast<int>(limit.count()));
}

// Not by the end of its output, which a program that it started may hold open.
std::optional<bool> Subprocess::read() {
  int status = -1;
  if (running_ && waitpid(*running_, &status, WNOHANG) != 0) running_.reset();
  drain(pipes_[0], out);
  drain(pipes_[1], err);
  return running_ ? std::nullopt : std::optional(status == 0);
}

}  // namespace recount::capture
