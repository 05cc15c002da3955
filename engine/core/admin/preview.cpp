// Implements `preview` from recount/upkeep.hpp.
#include <fmt/core.h>

#include <recount/upkeep.hpp>

#include "engine/core/admin/open_journal.hpp"
#include "engine/core/deploy/deploy.hpp"
#include "engine/core/storage/clock_note.hpp"
#include "engine/core/storage/journal_origin.hpp"

namespace recount {

DeployReport core::preview_journal(const journal::Journal& journal, const Rules& rules,
                                   const PreviewOptions& options) {
  core::Replay replay(journal, rules);
  if (core::origin_of(journal, replay.catalog()) == core::JournalOrigin::capture) {
    throw UsageError(fmt::format(
        "{}: this is a capture, which is always rebuilt under the present rules; `replay` shows "
        "what they change",
        journal.name()));
  }
  const Time now = options.now.value_or(core::SystemClocks().read().wall);
  try {
    return core::deploy(replay, rules, [now](Time /*head*/) { return now; }).report;
  } catch (const VersionError& error) {
    return {.refusal = error.what()};
  } catch (const MachineError& error) {
    return {.refusal = fmt::format("{}: {}", journal.name(), error.what())};
  }
}

DeployReport preview(const std::filesystem::path& folder, const Rules& rules,
                     const PreviewOptions& options) {
  return core::preview_journal(*journal::Journal::open(folder, journal::Access::read), rules,
                               options);
}

}  // namespace recount
