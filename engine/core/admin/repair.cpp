// Implements `repair` from recount/upkeep.hpp. It salvages the intact entries, chooses the range of
// records that leads to the latest state, and copies that range into a new journal.
#include <algorithm>
#include <ranges>

#include <fmt/core.h>

#include <recount/detail/codec.hpp>
#include <recount/upkeep.hpp>

#include "engine/core/admin/record_copy.hpp"
#include "engine/core/admin/staging.hpp"
#include "engine/core/admin/verify.hpp"
#include "engine/core/storage/catalog_reader.hpp"
#include "engine/core/storage/frame_cursor.hpp"
#include "engine/core/storage/index.hpp"
#include "engine/core/storage/reencode.hpp"
#include "engine/core/storage/snapshot.hpp"
#include "journal/salvage.hpp"

namespace recount {
namespace {

using core::Record;
using journal::Journal;

// Decodes the frames of a salvaged journal, and re-encodes them as commits.
class Salvager {
 public:
  explicit Salvager(const Journal& source)
      : source_(&source),
        catalog_(core::read_catalog(source, Rules())),
        cursor_(source, catalog_, strings_) {}

  // Visits commits that hold the records after `base`, until a frame is missing or damaged, or a
  // deploy has lost its state. Returns the last record that was visited, or `base` if there was
  // none.
  Sequence read_after(Sequence base, const std::function<void(journal::Commit)>& visit) {
    Sequence reached = base;
    try {
      cursor_.scan(base + 1, [&](const journal::Frame& /*frame*/) {
        is_state_lost_ = false;
        for (journal::Commit& commit : rebuild_commits(reached)) {
          const std::uint64_t records = commit.records;
          if (records > 0) visit(std::move(commit));
          reached = reached + records;
        }
        return !is_state_lost_;
      });
    } catch (const DamageError&) {  // NOLINT(bugprone-empty-catch): damage ends the range
    }
    return reached;
  }

 private:
  // Re-encodes the open frame, without the records up to `after`. A commit ends at each ruleset
  // record that has a snapshot, and includes that snapshot.
  std::vector<journal::Commit> rebuild_commits(Sequence after) {
    strings_ = core::StringPool();
    core::FrameBuilder builder(catalog_, strings_);
    std::vector<journal::Commit> commits;
    core::FrameBuilder::Mark kept = builder.mark();
    core::reencode_records(cursor_, after, builder,
                           [&](const Record& record, auto /*transitions*/) {
                             check_catalog_ids(record);
                             std::optional<journal::Snapshot> state;
                             if (!is_state_lost_) state = state_at_ruleset(record);
                             if (is_state_lost_) return builder.roll_back_to(kept);
                             if (state)
                               commits.emplace_back(builder.take()).snapshot = std::move(state);
                             kept = builder.mark();
                           });
    commits.push_back(builder.take());
    return commits;
  }

  std::optional<journal::Snapshot> state_at_ruleset(const Record& record) {
    if (record.type != RecordType::ruleset || record.sequence == Sequence{1}) return std::nullopt;
    std::optional<journal::Snapshot> state =
        source_->snapshot(record.sequence, record.sequence - 1);
    if (state && core::try_load_snapshot(state->bytes, Rules())) return state;
    is_state_lost_ = core::RulesetRecord::decode(record.payload).host_rules.has_value();
    return std::nullopt;
  }

  // Throws DamageError if the record refers to a catalog entry that was not salvaged.
  void check_catalog_ids(const Record& record) const {
    using Category = core::Catalog::Category;
    for (const core::FrameChecksum& checksum : cursor_.checksums_at(record.sequence))
      std::ignore = catalog_.at(checksum.machine, Category::machine);
    if (record.type == RecordType::event)
      std::ignore = catalog_.at(record.catalog_id, Category::event);
    if (record.type != RecordType::create) return;
    std::ignore = catalog_.at(record.catalog_id, Category::machine);
    if (const auto first = decode<core::Creation>(record.payload).first)
      std::ignore = catalog_.at(first->catalog_id, Category::event);
  }

  const Journal* source_;
  core::Catalog catalog_;
  core::StringPool strings_;
  core::FrameCursor cursor_;
  bool is_state_lost_ = false;
};

// An unbroken run of records after `base`, up to `head`. `base` is `none`, or has a usable
// snapshot.
struct RecoverableRange {
  Sequence base{};
  Sequence head{};
};

// A range can start at the first record or at a snapshot. Returns the range that ends latest. If
// several ranges end at the same record, it returns the longest.
RecoverableRange find_recoverable_range(const journal::Salvage& salvaged, Salvager& salvager) {
  const auto range_from = [&](Sequence base) {
    return RecoverableRange{base,
                            salvager.read_after(base, [](const journal::Commit& /*unused*/) {})};
  };
  std::optional<RecoverableRange> best;
  if (salvaged.base == Sequence::none) best = range_from(Sequence::none);
  salvaged.journal->read_snapshots(
      [&](const journal::Snapshot& snapshot) {
        const bool may_reach_further =
            best ? snapshot.sequence > best->head : snapshot.sequence >= salvaged.base;
        if (may_reach_further && core::try_load_snapshot(snapshot.bytes, Rules()))
          best = range_from(snapshot.sequence);
      },
      Sequence::last);
  return best.value_or(RecoverableRange());
}

// Makes the empty `target` start from the source's snapshot at `base`, as if it had been pruned.
void copy_base(Sequence base, const journal::Salvage& salvaged, Journal& target) {
  const Journal& source = *salvaged.journal;
  source.read_snapshots(
      [&](const journal::Snapshot& snapshot) {
        if (snapshot.sequence != base) return;
        const Time time = core::read_snapshot(snapshot.bytes, Rules()).time;
        const Stamp stamp{time, time != Time::min() ? Timing::measured : Timing::unknown};
        target.put_snapshot(snapshot);
        target.prune({base, base == salvaged.base ? salvaged.base_label : encode(stamp)},
                     std::nullopt,
                     [&](const Journal& /*target*/, Sequence /*base*/,
                         const journal::AttachmentVisitor& keep) {
                       source.read_kept_attachments(base, keep);
                     });
      },
      base);
}

void copy_range(RecoverableRange range, const Journal& source, Salvager& salvager,
                Journal& target) {
  target.append({.catalog = source.catalog()});
  salvager.read_after(range.base, [&](journal::Commit commit) {
    core::append_with_attachments(std::move(commit), source, target);
  });
  if (target.head() != range.head)
    throw IoError(target.name() + ": some of the recovered records could not be written");
  if (const auto latest = source.snapshot(range.head, range.base)) target.put_snapshot(*latest);
}

// A cursor that lies outside the recovered range is moved to the nearest end of the range.
void copy_cursors(const Journal& source, Journal& target, Repair& result) {
  for (const auto& [name, position] : source.cursors()) {
    const Sequence clamped = std::clamp(position, result.base, result.head);
    target.put_cursor(name, clamped);
    if (clamped == position) continue;
    result.remarks.push_back(fmt::format(
        "the cursor \"{}\" was moved from record {} to record {}; {}", name, number(position),
        number(clamped),
        clamped > position ? "its subscriber will never see the records in between"
                           : "its subscriber has seen the records in between, which are lost"));
  }
}

}  // namespace

Repair repair(const std::filesystem::path& folder, const std::filesystem::path& into) {
  const journal::Salvage salvaged = journal::salvage(folder);
  Salvager salvager(*salvaged.journal);
  const RecoverableRange range = find_recoverable_range(salvaged, salvager);
  if (range.head == Sequence::none) {
    throw DamageError(
        folder.string() +
        ": nothing can be saved: neither the first records nor any snapshot can be read");
  }
  Repair result{.base = range.base, .head = range.head, .remarks = salvaged.faults};
  if (range.base > salvaged.base) result.lost_history = {salvaged.base + 1, range.base};
  const Sequence end = std::max(salvaged.journal->head(), salvaged.acknowledged);
  if (end > range.head) result.lost_changes = {range.head + 1, end};
  result.lost_cursors = !salvaged.has_latest_cursors;
  result.is_end_unknown = !salvaged.is_end_known;

  core::write_staged_journal(folder, into, [&](Journal& target) {
    if (range.base != Sequence::none) copy_base(range.base, salvaged, target);
    copy_range(range, *salvaged.journal, salvager, target);
    copy_cursors(*salvaged.journal, target, result);
    if (const std::string& note = salvaged.journal->import_note(); !note.empty())
      Journal::Import(target).finish(note);
    target.close();
    const Verification verification = core::verify_journal(target, Rules().limit_threads(1));
    if (!verification.is_sound()) throw DamageError(verification.faults.front().message);
    result.last_time = core::stamp_of(target, range.head).known();
  });
  return result;
}

}  // namespace recount
