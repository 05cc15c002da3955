#include "engine/core/storage/compactor.hpp"

#include <utility>

#include "engine/core/storage/catalog_reader.hpp"
#include "engine/core/storage/frame_cursor.hpp"
#include "engine/core/storage/index.hpp"
#include "engine/core/storage/reencode.hpp"

namespace recount::core {
namespace {

// Re-encodes stored records as packed frames. An object serves one call.
class Compactor {
 public:
  explicit Compactor(const journal::Journal& journal)
      : catalog_(read_catalog(journal, Rules())),
        cursor_(journal, catalog_, strings_),
        builder_(catalog_, strings_) {}

  // Merges the commits from the record `first` on, until it has enough records or reaches
  // `durable`.
  std::vector<journal::PackedFrame> run(Sequence first, Sequence durable) {
    cursor_.scan(first, [&](const journal::Frame& commit) {
      return add(commit) && commit.last() < durable;
    });
    frames_.push_back(take_frame());
    return std::move(frames_);
  }

  std::optional<journal::PackedFrame> rest_after(Sequence base) {
    std::optional<journal::PackedFrame> rest;
    cursor_.scan(base + 1, [&](const journal::Frame& frame) {
      if (frame.first > base) return false;
      reencode_records(cursor_, base, builder_, [this](const Record& record, auto transitions) {
        index_.add(record, transitions);
      });
      rest = take_frame();
      return false;
    });
    return rest;
  }

 private:
  // Adds all the records of a commit, and returns true if more commits are needed to fill a frame.
  // A commit must be replaced as a whole, so a large commit is split into several frames. It is not
  // split where that would leave less than half a frame. If it has checksums, it is split only at
  // those, so that a repair which loses the next frame leaves a state that can be verified.
  bool add(const journal::Frame& commit) {
    reencode_records(
        cursor_, Sequence::none, builder_, [&](const Record& record, auto transitions) {
          index_.add(record, transitions);
          const bool is_checkable =
              cursor_.checksums().empty() || !cursor_.checksums_at(record.sequence).empty();
          if (is_checkable && builder_.records() >= records_per_packed_frame &&
              commit.last() - record.sequence >= records_per_packed_frame / 2)
            frames_.push_back(take_frame());
        });
    return frames_.empty() && builder_.records() < records_per_packed_frame;
  }

  journal::PackedFrame take_frame() {
    journal::Commit built = builder_.take();
    return {.records = built.records,
            .events = std::move(built.events),
            .transitions = std::move(built.transitions),
            .index = index_.take()};
  }

  Catalog catalog_;
  StringPool strings_;
  FrameCursor cursor_;
  FrameBuilder builder_;
  IndexBuilder index_;
  std::vector<journal::PackedFrame> frames_;
};

}  // namespace

void compact_next(journal::Journal& journal, Sequence durable) {
  if (journal.packed() < journal.import_start()) durable = journal.import_start();
  journal.pack(Compactor(journal).run(journal.packed() + 1, durable));
}

std::optional<journal::PackedFrame> rest_of_frame_after(const journal::Journal& journal,
                                                        Sequence base) {
  return Compactor(journal).rest_after(base);
}

}  // namespace recount::core
