#include <algorithm>
#include <ranges>

#include <fmt/core.h>

#include <recount/detail/codec.hpp>
#include <recount/upkeep.hpp>

#include "engine/core/admin/staging.hpp"
#include "engine/core/admin/verify.hpp"
#include "engine/core/storage/compactor.hpp"
#include "engine/core/storage/frame_cursor.hpp"
#include "engine/core/storage/index.hpp"
#include "engine/core/storage/snapshot.hpp"
#include "journal/salvage.hpp"

namespace recount {
namespace {

using core::Record;
using journal::Journal;

// Rebuilds the frames after `base`, for as long as they are unbroken.
class Salvager {
 public:
  explicit Salvager(const Journal& source)
      : catalog_(source, Rules()), cursor_(source, catalog_, strings_) {}

  // Returns the last record that it reached.
  Sequence read_after(Sequence base, const std::function<void(journal::Commit)>& visit) {
    Sequence reached = base;
    try {
      cursor_.scan(base + 1, [&](const journal::Frame& frame) {
        visit(rest_of(reached));
        reached = frame.last();
        return true;
      });
    } catch (const DamageError&) {  // NOLINT(bugprone-empty-catch): that is where they end
    }
    return reached;
  }

 private:
  journal::Commit rest_of(Sequence after) {
    strings_ = core::StringPool();
    core::FrameBuilder builder(catalog_, strings_);
    while (!cursor_.at_end()) {
      const Record& record = cursor_.next(transitions_);
      check_names(record);
      if (record.sequence > after) builder.add(record, transitions_);
    }
    return builder.take();
  }

  void check_names(const Record& record) const {
    using Category = core::Catalog::Category;
    if (record.type == RecordType::event)
      std::ignore = catalog_.at(record.catalog_id, Category::event);
    if (record.type != RecordType::create) return;
    std::ignore = catalog_.at(record.catalog_id, Category::machine);
    if (const auto first = decode<core::Creation>(record.payload).first)
      std::ignore = catalog_.at(first->catalog_id, Category::event);
  }

  core::Catalog catalog_;
  core::StringPool strings_;
  core::FrameCursor cursor_;
  std::vector<core::Transition> transitions_;
};

struct Run {
  Sequence base{};
  Sequence head{};
};

// From the first record or from a snapshot: the one that ends last, and of those the longest.
Run latest_run(const journal::Salvage& found, Salvager& rescuer) {
  const auto from = [&](Sequence base) {
    return Run{base, rescuer.read_after(base, [](const journal::Commit& /*unused*/) {})};
  };
  std::optional<Run> best;
  if (found.base == Sequence::none) best = from(Sequence::none);
  found.journal->read_snapshots(
      [&](const journal::Snapshot& snapshot) {
        const bool can_help =
            best ? snapshot.sequence > best->head : snapshot.sequence >= found.base;
        if (can_help && core::try_load_snapshot(snapshot.bytes, Rules()))
          best = from(snapshot.sequence);
      },
      Sequence::last);
  return best.value_or(Run());
}

void start_at(Sequence base, const Journal& source, Journal& target) {
  source.read_snapshots(
      [&](const journal::Snapshot& snapshot) {
        if (snapshot.sequence != base) return;
        const Time time = core::read_snapshot(snapshot.bytes, Rules()).time;
        target.put_snapshot(snapshot);
        target.prune(
            {base, encode(Stamp{time, time != Time::min() ? Timing::measured : Timing::unknown})});
      },
      base);
}

void copy_run(Run run, const Journal& source, Salvager& rescuer, Journal& target) {
  if (run.base != Sequence::none) start_at(run.base, source, target);
  target.append({.catalog = source.catalog()});
  rescuer.read_after(run.base, [&](journal::Commit commit) {
    const Sequence last = target.head() + commit.records;
    source.read_attachments(target.head() + 1, [&](Sequence sequence, std::string_view bytes) {
      if (sequence <= last) commit.attachments.push_back({sequence, std::string(bytes)});
      return sequence <= last;
    });
    target.append(commit);
    while (core::needs_compaction(target, last)) core::compact_next(target, last);
  });
  if (target.head() != run.head) throw IoError(target.name() + ": not all could be written");
  if (const auto latest = source.snapshot(run.head, run.base)) target.put_snapshot(*latest);
}

void copy_cursors(const Journal& source, Journal& target, Repair& result) {
  for (const auto& [name, position] : source.cursors()) {
    const Sequence kept = std::clamp(position, result.base, result.head);
    target.put_cursor(name, kept);
    if (kept == position) continue;
    result.remarks.push_back(fmt::format(
        "the cursor \"{}\" was at record {}, and is now at {}, so its subscriber {} those between",
        name, number(position), number(kept),
        kept > position ? "will never see" : "has seen, and the journal has lost,"));
  }
}

}  // namespace

Repair repair(const std::filesystem::path& folder, const std::filesystem::path& into) {
  const journal::Salvage found = journal::salvage(folder);
  Salvager rescuer(*found.journal);
  const Run run = latest_run(found, rescuer);
  if (run.head == Sequence::none) {
    throw DamageError(
        folder.string() +
        ": nothing can be saved: neither its first records nor a snapshot can be read");
  }
  Repair result{.base = run.base, .head = run.head, .remarks = found.faults};
  if (run.base > found.base) result.lost_history = {found.base + 1, run.base};
  const Sequence end = std::max(found.journal->head(), found.acknowledged);
  if (end > run.head) result.lost_changes = {run.head + 1, end};
  result.lost_cursors = !found.has_latest_cursors;
  result.is_end_unknown = !Journal::is_end_marked(folder);

  core::write_draft(folder, into, [&](Journal& target) {
    copy_run(run, *found.journal, rescuer, target);
    copy_cursors(*found.journal, target, result);
    target.close();
    const Verification checked = core::scrub(target, Rules());
    if (!checked.is_sound()) throw DamageError(checked.faults.front().message);
    result.last_time = core::stamp_of(target, run.head).known();
  });
  return result;
}

}  // namespace recount
