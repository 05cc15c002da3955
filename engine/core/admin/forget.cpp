// Also implements `forget` from recount/upkeep.hpp, for a folder.
#include "engine/core/admin/forget.hpp"

#include <fmt/core.h>

#include "engine/core/admin/open_journal.hpp"
#include "engine/core/replay/ruleset_records.hpp"
#include "engine/core/storage/catalog_reader.hpp"
#include "engine/core/storage/frame.hpp"
#include "engine/core/storage/index.hpp"
#include "engine/core/storage/journal_origin.hpp"

namespace recount::core {
namespace {

// A host must be able to start from a snapshot that needs none of the forgotten records.
void ensure_snapshot_after(journal::Journal& journal, Sequence removal, const Rules& rules) try {
  const std::optional<journal::Snapshot> newest = journal.snapshot(journal.head(), removal - 1);
  if (newest && read_ruleset_records(journal, {}, newest->sequence, journal.head()).empty()) return;
  checkpoint_journal(journal, rules);
} catch (const VersionError& error) {
  throw VersionError(fmt::format(
      "{}: there is no snapshot since the removal at record {}, so start the host on it and stop "
      "the host cleanly, or forget with the host's own build ({})",
      journal.name(), number(removal), error.what()));
}

}  // namespace

void check_has_no_attachments(const journal::Journal& journal) {
  journal.read_attachments(Sequence::none, [&](auto... /*unused*/) -> bool {
    throw UsageError(journal.name() +
                     ": it holds a capture, whose objects only `recount forget` can erase");
  });
}

Forgetting forget_in_journal(journal::Journal& journal, const ForgetOptions& options,
                             const Rules& rules, const AttachmentSubjects& subjects) {
  if (!subjects) check_has_no_attachments(journal);
  const ErasurePlan plan = plan_erasure(journal, options, journal.head());
  if (plan.resources.empty()) {
    finish_earlier_erasures(journal);
    return {};
  }
  if (origin_of(journal, read_catalog(journal, Rules())) != JournalOrigin::capture) {
    ensure_snapshot_after(journal, plan.erasure.last, rules);
  } else if (plan.example) {
    throw UsageError(fmt::format(
        "{}: {} was a child of {}. A capture's statuses are computed again from its events, so "
        "that parent's would be wrong; forget the parent too, or prune the journal instead",
        journal.name(), to_string(plan.example->first), to_string(plan.example->second)));
  }

  Catalog catalog = read_catalog(journal, Rules());
  const CatalogId entry = catalog.reserve_erasure();
  const StringPool strings;
  FrameBuilder builder(catalog, strings);
  const std::string payload = encode(plan.resources);
  // It has the time of the last record, so that no timer is due.
  builder.add(
      {.stamp = stamp_of(journal, journal.head()), .type = RecordType::forget, .payload = payload},
      {});
  journal::Commit commit = builder.take();
  commit.catalog = catalog.take_unwritten();
  return erase_history(journal, plan, journal.append(commit), entry, subjects);
}

Forgetting forget_in_folder(const std::filesystem::path& folder, const ForgetOptions& options,
                            const Rules& rules, const AttachmentSubjects& subjects) {
  const auto journal = open_existing_for_writing(folder);
  Forgetting forgetting = forget_in_journal(*journal, options, rules, subjects);
  journal->close();
  return forgetting;
}

}  // namespace recount::core

recount::Forgetting recount::forget(const std::filesystem::path& folder,
                                    const ForgetOptions& options, const Rules& rules) {
  return core::forget_in_folder(folder, options, rules, {});
}
