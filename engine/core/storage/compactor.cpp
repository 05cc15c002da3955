#include "engine/core/storage/compactor.hpp"

#include <utility>

#include "engine/core/storage/frame.hpp"
#include "engine/core/storage/index.hpp"

namespace recount::core {
namespace {

class Packer {
 public:
  explicit Packer(const journal::Journal& journal)
      : catalog_(journal, Rules()), builder_(catalog_, texts_) {}

  // Returns whether it wants more. A commit is replaced whole, so a large one gives several frames.
  bool add(const journal::Frame& commit) {
    read_records(commit, records_);
    TransitionReader reader(commit, catalog_, texts_);
    for (const Record& record : records_) {
      reader.read(record, transitions_);
      builder_.add(record, transitions_);
      index_.add(record, transitions_);
      if (builder_.records() >= packed_records &&
          commit.last() - record.sequence >= packed_records / 2)
        end_frame();
    }
    return frames_.empty() && builder_.records() < packed_records;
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
  Texts texts_;
  FrameBuilder builder_;
  std::vector<Record> records_;
  std::vector<Transition> transitions_;
  IndexBuilder index_;
  std::vector<journal::PackedFrame> frames_;
};

}  // namespace

void pack_next(journal::Journal& journal, Sequence durable) {
  Packer packer(journal);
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
