#include "engine/core/storage/compactor.hpp"

#include <utility>

#include "engine/core/storage/catalog_reader.hpp"
#include "engine/core/storage/frame_cursor.hpp"
#include "engine/core/storage/index.hpp"

namespace recount::core {
namespace {

// Re-encodes the records of consecutive commits as packed frames, for one call of `compact_next`.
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
    end_frame();
    return std::move(frames_);
  }

 private:
  // Adds all the records of a commit, and returns true if more commits are needed to fill a frame.
  // A commit must be replaced as a whole, so a large commit is split into several frames. It is not
  // split where that would leave less than half a frame.
  bool add(const journal::Frame& commit) {
    while (!cursor_.at_end()) {
      const Record& record = cursor_.next(transitions_);
      builder_.add(record, transitions_);
      index_.add(record, transitions_);
      if (builder_.records() >= records_per_packed_frame &&
          commit.last() - record.sequence >= records_per_packed_frame / 2)
        end_frame();
    }
    return frames_.empty() && builder_.records() < records_per_packed_frame;
  }

  void end_frame() {
    journal::Commit built = builder_.take();
    frames_.push_back({.records = built.records,
                       .events = std::move(built.events),
                       .transitions = std::move(built.transitions),
                       .index = index_.take()});
  }

  Catalog catalog_;
  StringPool strings_;
  FrameCursor cursor_;
  FrameBuilder builder_;
  std::vector<Transition> transitions_;
  IndexBuilder index_;
  std::vector<journal::PackedFrame> frames_;
};

}  // namespace

void compact_next(journal::Journal& journal, Sequence durable) {
  journal.pack(Compactor(journal).run(journal.packed() + 1, durable));
}

}  // namespace recount::core
