#include "bench/harness/process.hpp"

#include <sys/wait.h>

#include <array>
#include <cstdio>

#include <recount/error.hpp>

#include "engine/cli/render/text.hpp"

namespace recount::bench {

// GNU time measures the memory, because a direct child's peak would include this process's memory.
Usage run_program(const std::vector<std::string>& command, int status) {
  std::string line = "exec env time --quiet --format '\\n%M'";
  for (const std::string& word : command) line += ' ' + cli::shell_quote(word);
  Usage usage;
  int ended = -1;
  usage.elapsed = time_of([&] {
    FILE* pipe =
        popen((line + " 2>&1").c_str(), "r");  // NOLINT(cert-env33-c): every word is quoted
    if (pipe == nullptr) return;
    std::array<char, BUFSIZ> piece{};
    while (std::fgets(piece.data(), piece.size(), pipe) != nullptr) usage.output += piece.data();
    ended = pclose(pipe);
  });
  if (!WIFEXITED(ended) || WEXITSTATUS(ended) != status)
    throw Error(command.front() + " failed: " + usage.output);
  const std::size_t last_line = usage.output.rfind('\n', usage.output.size() - 2);
  usage.peak_bytes = 1024 * std::stoull(usage.output.substr(last_line));
  usage.output.resize(last_line);
  return usage;
}

}  // namespace recount::bench
