// Connects the command to the process: its arguments, its terminal and its signals.

#include <malloc.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <iostream>
#include <thread>

#include <recount/cli.hpp>

namespace recount::cli {
namespace {

volatile std::sig_atomic_t interrupted = 0;

// The handlers are installed here, and not at startup, so that a signal still kills a command that
// never waits. A command that waits gets the chance to finish its output.
bool wait_unless_interrupted(std::chrono::milliseconds duration) {
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int) { interrupted = 1; });
  std::this_thread::sleep_for(duration);
  return interrupted == 0;
}

// An import allocates and frees buffers of a few megabytes for each commit. By default glibc
// returns them to the kernel every time, and faulting them in again takes a twentieth of the
// import.
void keep_freed_buffers() {
#ifdef __GLIBC__
  constexpr int kept_bytes = 16 << 20;
  // NOLINTBEGIN(concurrency-mt-unsafe): no other thread has started
  mallopt(M_MMAP_THRESHOLD, kept_bytes);
  mallopt(M_TRIM_THRESHOLD, 2 * kept_bytes);
  // NOLINTEND(concurrency-mt-unsafe)
#endif
}

// The XDG specification says to ignore a relative path.
std::string user_kinds_folder() {
  const char* config = std::getenv("XDG_CONFIG_HOME");
  if (config != nullptr && *config == '/') return std::string(config) + "/recount/kinds";
  const char* home = std::getenv("HOME");
  return home != nullptr && *home == '/' ? std::string(home) + "/.config/recount/kinds" : "";
}

}  // namespace

int main(int argc, char** argv, const Rules& host_rules, const std::vector<KindFile>& host_kinds) {
  keep_freed_buffers();
  std::ios::sync_with_stdio(false);
  const char* no_colour = std::getenv("NO_COLOR");
  return run({argv + 1, argv + argc},
             {.out = std::cout,
              .err = std::cerr,
              .colour = isatty(STDOUT_FILENO) != 0 && (no_colour == nullptr || *no_colour == '\0'),
              .progress = isatty(STDERR_FILENO) != 0,
              .wait = wait_unless_interrupted,
              .kinds_folder = user_kinds_folder()},
             host_rules, host_kinds);
}

}  // namespace recount::cli
