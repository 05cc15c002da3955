// The benchmark program. `./dev bench` runs it in full, and `recount bench` runs it with --brief.
// docs/performance.md has the method.

#include <algorithm>
#include <fstream>
#include <iostream>
#include <tuple>

#include <fmt/core.h>
#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include <recount/detail/bytes.hpp>
#include <recount/error.hpp>

#include "bench/limits.hpp"
#include "bench/shared_trials.hpp"
#include "bench/trials.hpp"
#include "bench/workloads/audit_log.hpp"
#include "bench/workloads/fleet.hpp"
#include "engine/cli/render/text.hpp"

namespace recount::bench {
namespace {

namespace fs = std::filesystem;

struct Arguments {
  fs::path folder = "build/bench";
  fs::path json;
  fs::path log;
  std::string only;
  std::string postgres;
  bool is_long = false;
  bool is_soak = false;
  bool is_tiny = false;
  bool is_brief = false;
  bool prints_json = false;
  bool reuses = false;
};

// Empties the folder if another build filled it, since that build may have used another format.
fs::path folder_for_this_build(const Arguments& arguments) {
  std::ostringstream program;
  program << std::ifstream("/proc/self/exe").rdbuf();
  const fs::path folder = arguments.folder / (arguments.is_tiny ? "tiny" : "full");
  const fs::path mark = folder / fmt::format("build-{:x}", journal::hash(program.view()));
  if (!fs::exists(mark) && !arguments.reuses) fs::remove_all(folder);
  fs::create_directories(mark);
  return folder;
}

void print_results(const Arguments& arguments, const Results& results) {
  if (arguments.prints_json) {
    std::cout << results.json().dump(2) << '\n';
  } else {
    results.print(std::cout);
  }
  if (!arguments.json.empty() && !(std::ofstream(arguments.json) << results.json().dump(2) << '\n'))
    throw IoError(arguments.json.string() + ": the file could not be written");
}

void run_brief(const Arguments& arguments) {
  const Progress progress = [](std::string_view step) { std::cerr << std::string(step) + '\n'; };
  const Fixture fixture(arguments.folder, brief_scale, progress);
  Results results = run_suite(engine_suite(fixture), brief_scale.rounds, progress);
  results.notes.push_back(fmt::format(
      "This was {} events over {} resources. The targets are for ten times as many of each.",
      cli::format_number(brief_scale.events), cli::format_number(brief_scale.links)));
  print_results(arguments, results);
}

void run_full(const Arguments& arguments) {
  const Progress progress = [](std::string_view step) {
    if (isatty(STDERR_FILENO) != 0) std::cerr << step << "\x1b[K\r";
  };
  const Scale& scale = arguments.is_tiny ? tiny_scale : full_scale;
  const Fixture fixture(folder_for_this_build(arguments), scale, progress);
  if (arguments.is_soak) return show_soak(fixture, 5 * scale.events, std::cout);
  if (arguments.is_long) {
    if (arguments.only != "cluster") show_limits(fixture, 200 * scale.events, std::cout);
    return show_large_cluster(fixture, std::cout);
  }

  Suite suite = engine_suite(fixture);
  const bool has_log = !arguments.log.empty();
  add_import(
      suite, fixture,
      has_log ? unzipped_log(fixture, arguments.log) : made_up_log(fixture, 3 * scale.events));
  if (!arguments.postgres.empty()) add_shared_journal(suite, fixture, arguments.postgres);
  if (!arguments.only.empty()) suite.keep_only(arguments.only);
  Results results = run_suite(suite, scale.rounds, progress);
  if (!has_log)
    results.notes.emplace_back("The audit log was a made-up one, because --log was not given.");
  if (arguments.postgres.empty())
    results.notes.emplace_back("No shared journal was timed, because --postgres was not given.");
  if (std::ranges::any_of(results.times,
                          [](const auto& time) { return time.name.starts_with("shared"); }))
    results.notes.push_back(describe_log_sizes(fixture, arguments.postgres));
  progress("");
  print_results(arguments, results);
}

}  // namespace
}  // namespace recount::bench

int main(int argc, char** argv) try {
  using namespace recount::bench;
  Arguments arguments;
  CLI::App app("Times recount against SQLite, RocksDB and bare Boost.MSM.");
  app.add_option("--folder", arguments.folder, "Where to keep the journals")->capture_default_str();
  app.add_option("--json", arguments.json, "Write the results to this file too");
  app.add_option("--log", arguments.log, "A gzipped audit log to import")->check(CLI::ExistingFile);
  app.add_option("--only", arguments.only,
                 "Run only the ratios whose key contains this text. With --long, \"cluster\" runs "
                 "only the large cluster");
  app.add_option("--postgres", arguments.postgres,
                 "Also time a shared journal, in this database, which keeps what is written")
      ->envname("RECOUNT_POSTGRES");
  app.add_flag("--long", arguments.is_long, "Show sizes, latencies and growth instead");
  app.add_flag("--soak", arguments.is_soak, "Show disk and memory under retention instead");
  app.add_flag("--tiny", arguments.is_tiny, "Run at a size that only checks the results");
  app.add_flag("--brief", arguments.is_brief, "A tenth of the size, and without the import");
  app.add_flag("--print-json", arguments.prints_json, "Print the results as JSON, not as tables");
  app.add_flag("--reuse", arguments.reuses, "Use the journals that another build kept");
  // Some trials start this program again with one of these hidden options.
  std::tuple<std::string, std::string, std::string, std::size_t> leader;
  app.add_option("--lead", leader)->group("");
  std::tuple<std::string, std::size_t, std::size_t> crash_run;
  std::string replayed;
  app.add_option("--write-and-die", crash_run)->group("");
  app.add_option("--replay", replayed)->group("");
  CLI11_PARSE(app, argc, argv);
  if (!std::get<0>(crash_run).empty()) std::apply(write_and_crash, crash_run);
  if (!std::get<1>(leader).empty()) {
    std::apply(lead_until_signal, leader);
  } else if (!replayed.empty()) {
    replay_journal(replayed, fleet_rules().add(Link::definition));
  } else if (arguments.is_brief) {
    run_brief(arguments);
  } else {
    run_full(arguments);
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
