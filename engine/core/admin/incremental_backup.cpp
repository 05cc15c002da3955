// Implements `incremental_backup` from recount/upkeep.hpp. A journal only grows at its end, so an
// earlier copy needs only the later records. RocksDB's own backup engine would not do: it runs only
// inside the writer's process, knows no shared log, and copies again whatever a compaction
// rewrites.
#include <algorithm>

#include <fmt/core.h>

#include <recount/upkeep.hpp>

#include "engine/core/admin/open_journal.hpp"
#include "engine/core/admin/record_copy.hpp"
#include "engine/core/replay/replay.hpp"
#include "engine/core/storage/catalog_reader.hpp"
#include "engine/core/storage/frame_cursor.hpp"
#include "engine/core/storage/index.hpp"
#include "engine/core/storage/snapshot.hpp"

namespace recount {
namespace {

using journal::Journal;

// Returns the records of the range, in a form that does not depend on their frames.
std::string encode_range(const Journal& journal, core::SequenceRange range) {
  Encoder encoder;
  core::FrameCursor cursor(journal);
  cursor.scan(range.first, [&](const journal::Frame& frame) {
    for (const core::Record& record : cursor.records()) {
      if (record.sequence < range.first || record.sequence > range.last) continue;
      encoder(record.stamp, record.type, record.resource, record.catalog_id,
              std::string(record.payload));
    }
    return frame.last() < range.last;
  });
  return encoder.bytes.take();
}

// Compares the backup's last records, and its statuses after them.
bool is_earlier_copy(const Journal& backup, const Journal& source) {
  constexpr std::uint64_t compared_records = 4096;
  const Sequence head = backup.head();
  if (head == Sequence::none) return true;
  const Sequence after =
      std::max({backup.base(), source.base(), head - std::min(number(head), compared_records)});
  if (encode_range(backup, {after + 1, head}) != encode_range(source, {after + 1, head}))
    return false;
  core::Replay of_backup(backup, Rules());
  core::Replay of_source(source, Rules());
  of_backup.seek(head);
  of_source.seek(head);
  return core::is_same_state(of_backup.state_store(), of_source.state_store());
}

void check_can_continue(const Journal& backup, const Journal& source) {
  const core::Catalog known = core::read_catalog(backup, Rules());
  const core::Catalog current = core::read_catalog(source, Rules());
  for (const core::Erasure* erasure : current.erasures()) {
    if (erasure->first > backup.head() ||
        std::ranges::count(known.erasures(), erasure->record, &core::Erasure::record) > 0)
      continue;
    throw UsageError(fmt::format(
        "{}: it holds resources that {} has forgotten at record {}; take a new backup in another "
        "folder, and then delete this one",
        backup.name(), source.name(), number(erasure->record)));
  }
  if (source.base() > backup.head()) {
    throw PrunedError(fmt::format(
        "{}: it ends at record {}, but {} has been pruned up to record {}; take a new backup in "
        "another folder, and back up more often than the journal is pruned",
        backup.name(), number(backup.head()), source.name(), number(source.base())));
  }
  if (backup.head() > source.head() || !is_earlier_copy(backup, source)) {
    throw WrongJournal(fmt::format(
        "{}: it is not an earlier copy of {}, or it has been written to since; name the right "
        "backup, or a new folder",
        backup.name(), source.name()));
  }
}

journal::Commit catalog_changes(const Journal& backup, const Journal& source) {
  const std::vector<std::string> known = backup.catalog();
  const std::vector<std::string> current = source.catalog();
  journal::Commit commit{.catalog = source.catalog(known.size())};
  for (std::size_t id = 0; id < std::min(known.size(), current.size()); ++id) {
    if (known[id] != current[id]) commit.replaced_catalog.emplace_back(id, current[id]);
  }
  return commit;
}

}  // namespace

CopiedRecords core::back_up_new_records(const Journal& source, const std::filesystem::path& folder,
                                        const std::filesystem::path& into) {
  CopiedRecords copied{.after = source.base(), .head = source.head()};
  if (copied.head != Sequence::none) copied.last_time = stamp_of(source, copied.head).known();
  if (!Journal::exists_at(into)) {
    back_up_journal(source, folder, into, Rules());
    return copied;
  }
  const auto backup = open_existing_for_writing(into);
  check_can_continue(*backup, source);
  copied.after = backup->head();
  if (copied.after < copied.head) {
    Journal::Import import(*backup);
    backup->append(catalog_changes(*backup, source));
    copy_records(source, *backup, source.head());
    import.finish(source.import_note());
  }
  backup->append({.clock_note = source.clock_note()});
  copy_cursors_up_to_head(source, *backup);
  backup->close();
  return copied;
}

CopiedRecords incremental_backup(const std::filesystem::path& folder,
                                 const std::filesystem::path& into) {
  return core::back_up_new_records(*Journal::open(folder, journal::Access::read), folder, into);
}

}  // namespace recount
