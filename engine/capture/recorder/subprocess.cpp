#include "engine/capture/recorder/subprocess.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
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

void append_words(std::vector<std::string>& words, std::vector<char*>& list) {
  list.reserve(list.size() + words.size() + 1);
  for (std::string& word : words) list.push_back(word.data());
  list.push_back(nullptr);
}

// Not posix_spawn, which cannot have the child die with a parent that is killed.
[[gnu::noinline]] pid_t spawn(char* const* words, char* const* variables,
                              const std::array<int, 2>& outputs, volatile int& error) {
  const pid_t child = vfork();
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(outputs[0], STDOUT_FILENO);
    dup2(outputs[1], STDERR_FILENO);
    execvpe(words[0], words, variables);
    error = errno;
    _exit(1);
  }
  if (child < 0) error = errno;
  return child;
}

}  // namespace

Subprocess::Subprocess(std::vector<std::string> command, std::vector<std::string> defaults) {
  std::array<int, 2> theirs{-1, -1};
  volatile int error = 0;
  for (std::size_t stream = 0; stream < pipes_.size(); ++stream) {
    std::array<int, 2> ends{-1, -1};
    if (pipe2(ends.data(), O_CLOEXEC) != 0 || fcntl(ends[0], F_SETFL, O_NONBLOCK) != 0)
      error = errno;
    pipes_[stream] = ends[0];
    theirs[stream] = ends[1];
  }
  // Of two variables with one name, the first counts.
  std::vector<char*> variables;
  for (char** variable = environ; *variable != nullptr; ++variable) variables.push_back(*variable);
  append_words(defaults, variables);
  std::vector<char*> words;
  append_words(command, words);
  if (error == 0) running_ = spawn(words.data(), variables.data(), theirs, error);
  for (const int pipe : theirs) close(pipe);
  if (error == 0) return;
  end();
  throw std::system_error(error, std::generic_category());
}

void Subprocess::end() {
  for (const int pipe : pipes_) {
    if (pipe >= 0) close(pipe);
  }
  if (running_ <= 0) return;
  kill(running_, SIGKILL);
  waitpid(running_, nullptr, 0);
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
  if (running_ > 0 && waitpid(running_, &status, WNOHANG) != 0) running_ = 0;
  drain(pipes_[0], out);
  drain(pipes_[1], err);
  return running_ > 0 ? std::nullopt : std::optional(status == 0);
}

}  // namespace recount::capture
