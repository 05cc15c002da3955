#include "engine/core/admin/erase.hpp"

#include <algorithm>

#include "engine/core/model/annotations.hpp"
#include "engine/core/storage/catalog_reader.hpp"
#include "engine/core/storage/compactor.hpp"
#include "engine/core/storage/frame_cursor.hpp"
#include "engine/core/storage/index.hpp"
#include "engine/core/storage/retention.hpp"
#include "engine/core/storage/snapshot_filter.hpp"

namespace recount::core {
namespace {

// Replaces the frames and the snapshots up to the forget record. An object serves one call.
class Eraser {
 public:
  Eraser(const journal::Journal& journal, const ErasurePlan& plan, Sequence record,
         journal::Journal::Rewrite& rewrite)
      : journal_(&journal),
        plan_(&plan),
        record_(record),
        rewrite_(&rewrite),
        catalog_(read_catalog(journal, Rules())),
        cursor_(journal, catalog_, strings_) {}

  // Returns the number of tombstones.
  std::uint64_t erase_records() {
    cursor_.scan(std::max(plan_->erasure.first, journal_->base() + 1),
                 [this](const journal::Frame& frame) {
                   erase_from_frame(frame);
                   return frame.last() < record_;
                 });
    return tombstones_;
  }

  void erase_from_snapshots() {
    SnapshotFilter filter{
        .keeps_resource = [this](Incarnation resource) { return !is_forgotten(resource); },
        .keeps_key =
            [this](const IdempotencyRecord& key) { return !key.concerns_only(plan_->resources); }};
    // The ancestors' machines start again from this snapshot, so no later one may replace it.
    const std::optional<journal::Snapshot> trusted = journal_->snapshot_from(plan_->erasure.last);
    journal_->read_snapshots(
        [&](const journal::Snapshot& snapshot) {
          if (snapshot.sequence < plan_->erasure.first) return;
          filter.makes_permanent = trusted && trusted->sequence == snapshot.sequence;
          std::string bytes = filter_snapshot(snapshot.bytes, filter);
          if (bytes != snapshot.bytes)
            rewrite_->replace_snapshot({snapshot.sequence, std::move(bytes)});
        },
        record_ - 1);
  }

 private:
  [[nodiscard]] bool is_forgotten(Incarnation resource) const {
    return std::ranges::binary_search(plan_->resources, resource);
  }

  [[nodiscard]] bool becomes_tombstone(const Record& record) const {
    if (record.type != RecordType::key) return is_forgotten(record.target());
    return record.sequence < record_ &&
           decode<IdempotencyRecord>(record.payload).concerns_only(plan_->resources);
  }

  // A checksum is a sum over all the resources of a machine. With the others' data, it would let
  // somebody test a guess of the forgotten data.
  [[nodiscard]] bool covers_forgotten(const FrameChecksum& checksum) const {
    const Erasure& erasure = plan_->erasure;
    return erasure.first <= checksum.sequence && checksum.sequence < erasure.last &&
           erasure.without_checksums.contains(
               catalog_.at(checksum.machine, Catalog::Category::machine).name);
  }

  [[nodiscard]] std::string remaining_annotations(const Record& record, bool is_tombstone) const {
    Annotations annotations = Annotations::decode(record.annotations);
    std::erase_if(annotations.silent_changes,
                  [this](const SilentChange& change) { return is_forgotten(change.resource); });
    if (is_tombstone) {
      annotations.by = {};
      annotations.earlier_links.reset();
    }
    return annotations.encode();
  }

  void erase_from_frame(const journal::Frame& frame) {
    strings_ = StringPool();
    FrameBuilder builder(catalog_, strings_);
    IndexBuilder index;
    std::vector<Transition> transitions;
    while (!cursor_.at_end()) {
      Record record = cursor_.next(transitions);
      std::erase_if(transitions, [this](const Transition& transition) {
        return is_forgotten(transition.subject.resource);
      });
      const bool is_tombstone = becomes_tombstone(record);
      const std::string annotations = remaining_annotations(record, is_tombstone);
      record.annotations = annotations;
      if (is_tombstone) {
        record = {.sequence = record.sequence,
                  .stamp = record.stamp,
                  .type = RecordType::tombstone,
                  .continues_batch = record.continues_batch,
                  .annotations = annotations};
        ++tombstones_;
      }
      builder.add(record, transitions);
      index.add(record, transitions);
      for (const FrameChecksum& checksum : cursor_.checksums_at(record.sequence))
        builder.add_checksum(checksum.machine,
                             covers_forgotten(checksum) ? std::nullopt : checksum.value);
    }
    journal::Commit built = builder.take();
    if (built.events == frame.events && built.transitions == frame.transitions) return;
    rewrite_->replace_frame(frame.first, {built.records, std::move(built.events),
                                          std::move(built.transitions), index.take()});
  }

  const journal::Journal* journal_;
  const ErasurePlan* plan_;
  Sequence record_;
  journal::Journal::Rewrite* rewrite_;
  Catalog catalog_;
  StringPool strings_;
  FrameCursor cursor_;
  std::uint64_t tombstones_ = 0;
};

}  // namespace

Forgetting erase_history(journal::Journal& journal, const ErasurePlan& plan, Sequence record,
                         CatalogId entry, const AttachmentSubjects& subjects) {
  finish_pruning(journal);
  journal.sync(record);
  while (journal.packed() < record) compact_next(journal, record);

  journal::Journal::Rewrite rewrite(journal);
  Eraser eraser(journal, plan, record, rewrite);
  const std::uint64_t tombstones = eraser.erase_records();
  eraser.erase_from_snapshots();
  if (subjects) {
    rewrite.erase_attachments([&](Sequence sequence, std::string_view attachment) {
      return std::ranges::any_of(subjects(attachment),
                                 [&](const Name& name) { return plan.covers(name, sequence); });
    });
  }
  Erasure erasure = plan.erasure;
  erasure.record = record;
  rewrite.replace_catalog_entry(static_cast<std::uint64_t>(entry),
                                Catalog::encode_erasure(erasure));
  rewrite.finish(record);
  return {record, erasure.resources, tombstones, plan.existing_ancestors};
}

void finish_earlier_erasures(journal::Journal& journal) {
  if (!read_catalog(journal, Rules()).erasures().empty()) journal.erase_replaced();
}

}  // namespace recount::core
