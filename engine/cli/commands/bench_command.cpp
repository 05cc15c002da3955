// `recount bench` runs the benchmark as a separate program, so that the command does not link the
// baselines or SQLite.

#include <array>
#include <filesystem>
#include <system_error>

#include <recount/error.hpp>

#include "engine/capture/recorder/subprocess.hpp"
#include "engine/cli/commands/commands.hpp"
#include "engine/cli/render/json_output.hpp"
#include "engine/cli/render/progress_bar.hpp"
#include "journal/base/temp_folder.hpp"

namespace recount::cli {
namespace {

// Prefers the program that was installed beside this one. A host's own tool finds it on the PATH.
std::string find_bench_program() {
  constexpr const char* name = "recount_bench";
  const auto beside = std::filesystem::read_symlink("/proc/self/exe").replace_filename(name);
  return std::filesystem::exists(beside) ? beside.string() : name;
}

std::string last_line_of(std::string_view text) {
  if (text.ends_with('\n')) text.remove_suffix(1);
  return std::string(text.substr(text.rfind('\n') + 1));
}

// Returns what the program printed. It writes a line on standard error for each step, and its last
// line there is the error if it fails.
std::string run_bench_program(const std::vector<std::string>& command, const Console& console) try {
  capture::Subprocess program(command, {});
  ProgressBar bar(console);
  while (true) {
    const std::optional<bool> succeeded = program.read();
    if (succeeded == true) return program.out;
    if (!console.wait({})) throw UsageError("interrupted");
    if (succeeded == false) throw Error(command.front() + " failed: " + last_line_of(program.err));
    bar.show(last_line_of(program.err), 0, 0);
    capture::Subprocess::await(std::array{&std::as_const(program)}, std::chrono::milliseconds(100));
  }
} catch (const std::system_error& error) {
  throw UsageError("cannot run " + command.front() + ": " + error.code().message() +
                   ". It is installed with the recount command, unless RECOUNT_BENCH is off. Put "
                   "it beside this program or on the PATH");
}

}  // namespace

Exit run_bench(const Request& request) {
  // This process owns the folder, so it is removed even if the benchmark is killed.
  const journal::TempFolder folder(request.folder);
  std::vector<std::string> command{find_bench_program(), "--brief", "--folder",
                                   std::filesystem::absolute(folder.path())};
  if (request.is_json()) {
    command.emplace_back("--print-json");
    print_json(request.console, JsonValue::parse(run_bench_program(command, request.console)));
  } else {
    request.console.out << run_bench_program(command, request.console);
  }
  return Exit::answered;
}

}  // namespace recount::cli
