#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include <fmt/core.h>

#include <recount/error.hpp>

#include "bench/laps.hpp"
#include "engine/cli/commands.hpp"
#include "engine/cli/json_output.hpp"
#include "engine/cli/progress_bar.hpp"
#include "engine/cli/text.hpp"

namespace recount::cli {
namespace {

class TemporaryFolder {
 public:
  explicit TemporaryFolder(const std::filesystem::path& parent)
      : path_(parent / "recount-bench-XXXXXX") {
    if (mkdtemp(path_.data()) != nullptr) return;
    throw IoError(fmt::format("{}: cannot make a folder there: {}", parent.string(),
                              std::generic_category().message(errno)));
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
};

bench::Results measure(const Request& request) {
  const TemporaryFolder folder(request.folder);
  ProgressBar bar(request.console);
  const bench::Progress progress = [&](std::string_view step) {
    if (!request.console.wait({})) throw UsageError("interrupted");
    bar.show(step, 0, 0);
  };
  const bench::Workshop shop(folder.path(), bench::brief_scale, progress);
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
