// Implements `restore` from recount/upkeep.hpp.
#include <algorithm>

#include <fmt/core.h>

#include <recount/upkeep.hpp>

#include "engine/core/admin/record_copy.hpp"
#include "engine/core/admin/staging.hpp"
#include "engine/core/admin/verify.hpp"
#include "engine/core/state/idempotency_keys.hpp"
#include "engine/core/storage/catalog_reader.hpp"
#include "engine/core/storage/frame_cursor.hpp"
#include "engine/core/storage/index.hpp"

namespace recount {
namespace {

using journal::Journal;

// Without its key, a change would be applied again by a retry.
bool belongs_to_previous(const core::Record& record) {
  return record.continues_batch ||
         (record.type == RecordType::key &&
          decode<core::IdempotencyRecord>(record.payload).outcome == Outcome::applied);
}

// Returns the last record, up to `wanted`, that ends a change.
Sequence end_of_last_change(const Journal& source, Sequence wanted) {
  core::FrameCursor cursor(source);
  for (bool is_end = wanted >= source.head(); !is_end && wanted > source.base();) {
    cursor.scan(wanted + 1, [&](const journal::Frame& frame) {
      for (; wanted > source.base() && wanted + 1 >= frame.first; wanted = wanted - 1) {
        is_end = !belongs_to_previous(cursor.records()[wanted + 1 - frame.first]);
        if (is_end) break;
      }
      return false;
    });
  }
  return wanted;
}

void check_state_is_known(const Journal& source, const core::Catalog& catalog, Sequence head) {
  const std::optional<journal::Snapshot> start = source.snapshot(head, source.base());
  for (const core::Erasure* erasure : catalog.erasures()) {
    if (erasure->not_replayable.empty() ||
        !erasure->overlaps(start ? start->sequence : source.base(), head))
      continue;
    const std::optional<journal::Snapshot> next = source.snapshot_from(erasure->last);
    throw UsageError(fmt::format(
        "{}: the state of {} at record {} depended on children that have been forgotten; restore "
        "up to a record before {}, or from {} on",
        source.name(), *erasure->not_replayable.begin(), number(head), number(erasure->first),
        number(next ? next->sequence : source.head())));
  }
}

// The copy's later records will be new ones, to which no erasure applies.
std::vector<std::string> catalog_up_to(const Journal& source, const core::Catalog& catalog,
                                       Sequence head) {
  std::vector<std::string> entries = source.catalog();
  for (const core::Erasure* erasure : catalog.erasures()) {
    core::Erasure shortened = erasure->first <= head ? *erasure : core::Erasure();
    shortened.record = std::min(shortened.record, head);
    shortened.last = std::min(shortened.last, head);
    std::ranges::replace(entries, core::Catalog::encode_erasure(*erasure),
                         core::Catalog::encode_erasure(shortened));
  }
  return entries;
}

void start_from_base_of(const Journal& source, Journal& target) {
  target.put_snapshot(source.base_snapshot());
  target.prune(
      source.base_with_label(), std::nullopt,
      [&](const Journal& /*target*/, Sequence base, const journal::AttachmentVisitor& keep) {
        source.read_kept_attachments(base, keep);
      });
}

CopiedRecords restore_up_to(const Journal& source, const std::filesystem::path& folder,
                            const std::filesystem::path& into, Sequence wanted) {
  source.check_not_pruned(wanted);
  if (wanted > source.head()) {
    throw UsageError(fmt::format("{}: there is no record {}; the last is {}", source.name(),
                                 number(wanted), number(source.head())));
  }
  const Sequence head = end_of_last_change(source, wanted);
  if (head == Sequence::none) throw UsageError(source.name() + ": its first record is later");
  const core::Catalog catalog = core::read_catalog(source, Rules());
  check_state_is_known(source, catalog, head);
  core::write_staged_journal(folder, into, [&](Journal& target) {
    if (source.base() != Sequence::none) start_from_base_of(source, target);
    target.append({.catalog = catalog_up_to(source, catalog, head)});
    core::copy_records(source, target, head);
    core::copy_cursors_up_to_head(source, target);
    if (!source.import_note().empty()) Journal::Import(target).finish(source.import_note());
    target.close();
    const Verification verification = core::verify_journal(target, Rules());
    if (!verification.is_sound()) throw DamageError(verification.faults.front().message);
  });
  return {.after = source.base(), .head = head, .last_time = core::stamp_of(source, head).known()};
}

}  // namespace

CopiedRecords restore(const std::filesystem::path& folder, const std::filesystem::path& into,
                      Time time) {
  const auto source = Journal::open(folder, journal::Access::read);
  return restore_up_to(*source, folder, into, core::last_record_at_or_before(*source, time));
}

CopiedRecords restore(const std::filesystem::path& folder, const std::filesystem::path& into,
                      Sequence sequence) {
  return restore_up_to(*Journal::open(folder, journal::Access::read), folder, into, sequence);
}

}  // namespace recount
