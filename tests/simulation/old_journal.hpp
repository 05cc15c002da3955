#pragma once

// The journal in format-1/, which recount 1.0 wrote with the first release of the simulated host.
// The writer was killed a few records after a snapshot. Format 1 has no checksums of the data, so
// those records are ones that every release applies in the same way.

#include <fcntl.h>

#include <filesystem>

#include "journal/base/file.hpp"
#include "tests/simulation/clock.hpp"
#include "tests/support/scratch.hpp"

namespace recount::test {

// Copies the journal, durably, and returns its state.
inline ModelState copy_old_journal(const std::filesystem::path& folder) {
  namespace fs = std::filesystem;
  fs::create_directories(folder / "rocksdb");
  for (const fs::path& path : fs::recursive_directory_iterator(RECOUNT_OLD_JOURNAL)) {
    if (fs::is_directory(path)) continue;
    const journal::File copy(folder / path.lexically_relative(RECOUNT_OLD_JOURNAL),
                             O_WRONLY | O_CREAT);
    copy.write(0, read_file(path));
    copy.sync();
  }
  for (const fs::path& path : {folder / "rocksdb", folder, folder.parent_path()})
    journal::File(path, O_RDONLY).sync();

  ModelState state{.entries = {10, 0, 0}};
  state.fleet.workers = {{"w0", {.phase = Phase::running, .starts = 1, .work = 1}},
                         {"w1", {.phase = Phase::idle, .starts = 1, .work = 1}},
                         {"w2",
                          {.phase = Phase::starting,
                           .starts = 1,
                           .deadline = SimulatedClock::start + releases[0].start_timeout}}};
  state.fleet.load = running_load;
  return state;
}

}  // namespace recount::test
