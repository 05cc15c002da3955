#include "engine/core/admin/record_copy.hpp"

#include <algorithm>
#include <ranges>

#include "engine/core/storage/catalog_reader.hpp"
#include "engine/core/storage/compactor.hpp"
#include "engine/core/storage/reencode.hpp"
#include "engine/core/storage/snapshot.hpp"

namespace recount::core {
namespace {

// The checksums that cover the last records come only at the end of their commit.
void mark_checksums_unknown(const Catalog& catalog, FrameBuilder& builder) {
  for (const CatalogId machine : catalog.driven_machines())
    builder.add_checksum(machine, std::nullopt);
}

// The target's newest snapshot may be a temporary one that the source has since replaced.
void copy_snapshots(const journal::Journal& source, journal::Journal& target, Sequence after) {
  Sequence replaced{};
  if (const auto newest = target.snapshot(after);
      newest && read_header(newest->bytes).last_permanent &&
      !source.snapshot(newest->sequence, newest->sequence - 1))
    replaced = newest->sequence;
  while (std::optional<journal::Snapshot> snapshot = source.snapshot_from(after + 1)) {
    after = snapshot->sequence;
    if (after > target.head()) break;
    snapshot->replaces = std::exchange(replaced, Sequence::none);
    target.put_snapshot(*snapshot);
  }
}

}  // namespace

void append_with_attachments(journal::Commit commit, const journal::Journal& source,
                             journal::Journal& target) {
  const Sequence last = target.head() + commit.records;
  source.read_attachments(target.head() + 1, [&](Sequence sequence, std::string_view bytes) {
    if (sequence <= last) commit.attachments.push_back({sequence, std::string(bytes)});
    return sequence <= last;
  });
  target.append(commit);
  while (needs_compaction(target, last)) compact_next(target, last);
}

void copy_records(const journal::Journal& source, journal::Journal& target, Sequence until) {
  const Sequence after = target.head();
  if (after >= until) return;
  Catalog catalog = read_catalog(source, Rules());
  StringPool strings;
  FrameCursor cursor(source, catalog, strings);
  cursor.scan(after + 1, [&](const journal::Frame& frame) {
    strings = StringPool();
    FrameBuilder builder(catalog, strings);
    reencode_records(cursor, after, builder, [&](const Record& record, auto /*transitions*/) {
      if (record.sequence != std::min(until, frame.last())) return;
      if (record.sequence == until && until < source.head() && cursor.checksums_at(until).empty())
        mark_checksums_unknown(catalog, builder);
      append_with_attachments(builder.take(), source, target);
    });
    return frame.last() < until;
  });
  source.read_intact_attachment_indexes([&](journal::AttachmentIndex index) {
    if (index.first > after && index.last <= until)
      target.append({.attachment_indexes = {std::move(index)}});
    return true;
  });
  copy_snapshots(source, target, after);
}

void copy_cursors_up_to_head(const journal::Journal& source, journal::Journal& target) {
  const journal::Cursors cursors = source.cursors();
  for (const auto& [name, position] : target.cursors()) {
    if (!cursors.contains(name)) target.put_cursor(name, std::nullopt);
  }
  for (const auto& [name, position] : cursors)
    target.put_cursor(name, std::clamp(position, target.base(), target.head()));
}

}  // namespace recount::core
