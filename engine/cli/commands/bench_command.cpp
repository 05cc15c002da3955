#include <fmt/core.h>

#include <recount/error.hpp>

#include "bench/trials.hpp"
#include "engine/cli/commands/commands.hpp"
#include "engine/cli/render/json_output.hpp"
#include "engine/cli/render/progress_bar.hpp"
#include "engine/cli/render/text.hpp"
#include "journal/base/temp_folder.hpp"

namespace recount::cli {
namespace {

bench::Results measure(const Request& request) {
  const journal::TempFolder folder(request.folder);
  ProgressBar bar(request.console);
  const bench::Progress progress = [&](std::string_view step) {
    if (!request.console.wait({})) throw UsageError("interrupted");
    bar.show(step, 0, 0);
  };
  const bench::Fixture shop(folder.path(), bench::brief_scale, progress);
  return bench::hold(bench::engine_contest(shop), shop.scale().rounds, progress);
}

}  // namespace

Exit run_bench(const Request& request) {
  bench::Results results = measure(request);
  results.notes.push_back(fmt::format(
      "This was {} events over {} resources. The targets are for ten times as many of each.",
      grouped(bench::brief_scale.events), grouped(bench::brief_scale.links)));
  if (request.is_json()) {
    print_json(request.console, results.json());
  } else {
    results.print(request.console.out);
  }
  return Exit::answered;
}

}  // namespace recount::cli
