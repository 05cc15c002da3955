// The full benchmark: see docs/performance.md.
#include <fstream>
#include <iostream>
#include <tuple>

#include <fmt/core.h>
#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include <recount/detail/bytes.hpp>
#include <recount/error.hpp>

#include "bench/workloads/fleet.hpp"
#include "bench/workloads/audit_log.hpp"
#include "bench/trials.hpp"
#include "bench/limits.hpp"

namespace recount::bench {
namespace {

namespace fs = std::filesystem;

struct Arguments {
  fs::path folder = "build/bench";
  fs::path json;
  fs::path log;
  std::string only;
  bool is_long = false;
  bool is_soak = false;
  bool is_tiny = false;
  bool reuses = false;
};

// What another build kept may be in another format.
fs::path folder_for_this_build(const Arguments& arguments) {
  std::ostringstream program;
  program << std::ifstream("/proc/self/exe").rdbuf();
  const fs::path folder = arguments.folder / (arguments.is_tiny ? "tiny" : "full");
  const fs::path mark = folder / fmt::format("build-{:x}", journal::hash(program.view()));
  if (!fs::exists(mark) && !arguments.reuses) fs::remove_all(folder);
  fs::create_directories(mark);
  return folder;
}

void run(const Arguments& arguments) {
  const Progress progress = [](std::string_view step) {
    if (isatty(STDERR_FILENO) != 0) std::cerr << step << "\x1b[K\r";
  };
  const Scale& scale = arguments.is_tiny ? tiny_scale : full_scale;
  const Fixture fixture(folder_for_this_build(arguments), scale, progress);
  if (arguments.is_soak) return show_soak(fixture, 5 * scale.events, std::cout);
  if (arguments.is_long) return show_limits(fixture, 200 * scale.events, std::cout);

  Suite suite = engine_suite(fixture);
  const bool has_log = !arguments.log.empty();
  add_import(suite, fixture,
             has_log ? unzipped_log(fixture, arguments.log) : made_up_log(fixture, 3 * scale.events));
  if (!arguments.only.empty()) suite.keep_only(arguments.only);
  Results results = run_suite(suite, scale.rounds, progress);
  if (!has_log) results.notes.emplace_back("The audit log was a made-up one, for lack of --log.");
  progress("");
  results.print(std::cout);
  if (!arguments.json.empty() && !(std::ofstream(arguments.json) << results.json().dump(2) << '\n'))
    throw IoError(arguments.json.string() + ": it could not be written");
}

}  // namespace
}  // namespace recount::bench

int main(int argc, char** argv) try {
  using namespace recount::bench;
  Arguments arguments;
  CLI::App app("Times recount against what one would build instead.");
  app.add_option("--folder", arguments.folder, "Where to keep the journals")->capture_default_str();
  app.add_option("--json", arguments.json, "Write the results to this file too");
  app.add_option("--log", arguments.log, "A gzipped audit log to import")->check(CLI::ExistingFile);
  app.add_option("--only", arguments.only, "Only the ratios whose key has this text");
  app.add_flag("--long", arguments.is_long, "Show sizes, latencies and growth instead");
  app.add_flag("--soak", arguments.is_soak, "Show disk and memory under retention instead");
  app.add_flag("--tiny", arguments.is_tiny, "Just large enough to check the results");
  app.add_flag("--reuse", arguments.reuses, "Use the journals that another build kept");
  // The long run starts these two.
  std::tuple<std::string, std::size_t, std::size_t> crash_run;
  std::string replayed;
  app.add_option("--write-and-die", crash_run)->group("");
  app.add_option("--replay", replayed)->group("");
  CLI11_PARSE(app, argc, argv);
  if (!std::get<0>(crash_run).empty()) std::apply(write_and_crash, crash_run);
  if (replayed.empty()) {
    run(arguments);
  } else {
    replay_journal(replayed, fleet_rules().add(Link::definition));
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
