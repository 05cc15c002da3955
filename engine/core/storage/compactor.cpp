#include "engine/core/storage/compactor.hpp"

#include <utility>

#include "engine/core/storage/frame.hpp"
#include "engine/core/storage/index.hpp"

namespace recount::core {
namespace {

class Compactor {
 public:
  explicit Compactor(const journal::Journal& journal)
      : catalog_(journal, Rules()), builder_(catalog_, strings_) {}

  // Returns whether it wants more. A commit is replaced whole, so a large one gives several frames.
  bool add(const journal::Frame& commit) {
    read_records(commit, records_);
    TransitionReader reader(commit, catalog_, strings_);
    for (const Record& record : records_) {
      reader.read(record, transitions_);
      builder_.add(record, transitions_);
      index_.add(record, transitions_);
      if (builder_.records() >= records_per_packed_frame &&
          commit.last() - record.sequence >= records_per_packed_frame / 2)
        end_frame();
    }
    return frames_.empty() && builder_.records() < records_per_packed_frame;
  }

  std::vector<journal::PackedFrame> finish() {
    end_frame();
    return std::move(frames_);
  }

 private:
  void end_frame() {
    journal::Commit built = builder_.take();
    frames_.push_back({.records = built.records,
                       .events = std::move(built.events),
                       .transitions = std::move(built.transitions),
                       .index = index_.take()});
  }

  Catalog catalog_;
  StringPool strings_;
  FrameBuilder builder_;
  std::vector<Record> records_;
  std::vector<Transition> transitions_;
  IndexBuilder index_;
  std::vector<journal::PackedFrame> frames_;
};

}  // namespace

void compact_next(journal::Journal& journal, Sequence durable) {
  Compactor packer(journal);
  journal.read(journal.packed() + 1, [&](const journal::Frame& commit) {
    try {
      return packer.add(commit) && commit.last() < durable;
    } catch (const DamageError& error) {
      throw_damaged(journal, commit.first, error);
    }
  });
  journal.pack(packer.finish());
}

}  // namespace recount::core
