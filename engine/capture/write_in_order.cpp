#include "engine/capture/write_in_order.hpp"

#include <memory>
#include <utility>
#include <vector>

#include "engine/capture/syntax/json_document.hpp"

namespace recount::capture {
namespace {

class WriteJob final : public Pipeline::Job {
 public:
  // `written` is the number of observations before those of `keys`.
  WriteJob(const TimeOrder& order, const WriteTarget& target, std::vector<SortKey> keys,
           std::uint64_t written)
      : order_(&order), target_(&target), keys_(std::move(keys)), written_(written) {}

  void prepare() override {
    loaded_.reserve(keys_.size());
    for (const SortKey& key : std::exchange(keys_, {})) {
      auto& [observation, body] = loaded_.emplace_back(Loaded{order_->observation_of(key)});
      const bool is_last = written_ + loaded_.size() == order_->size();
      observation.lists = is_last ? order_->encode_new_lists() : "";
      body = JsonDocument(observation.json);
    }
  }

  void apply() override {
    for (auto& [observation, body] : std::exchange(loaded_, {})) {
      target_->write(observation, body.root());
      ++written_;
      if (target_->writer->should_commit())
        full_frames_.push_back(
            {target_->writer->take_pending(core::SnapshotPolicy::when_due), written_});
    }
  }

  void store() override {
    for (const auto& [pending, written] : full_frames_) {
      target_->writer->store(pending);
      target_->committed(written);
    }
  }

 private:
  struct Loaded {
    Observation observation;
    JsonDocument body;
  };
  struct FullFrame {
    core::PendingCommit pending;
    std::uint64_t written = 0;
  };

  const TimeOrder* order_;
  const WriteTarget* target_;
  std::vector<SortKey> keys_;
  std::uint64_t written_;
  std::vector<Loaded> loaded_;
  std::vector<FullFrame> full_frames_;
};

}  // namespace

void write_in_order(TimeOrder& order, const WriteTarget& target, Pipeline& pipeline) {
  std::vector<SortKey> keys;
  std::size_t bytes = 0;
  std::uint64_t submitted = 0;
  const auto add = [&](const SortKey& key) {
    keys.push_back(key);
    bytes += sizeof(Observation) + key.spooled.size;
    if (bytes < Pipeline::bytes_per_job && submitted + keys.size() < order.size()) return;
    const std::uint64_t written = std::exchange(submitted, submitted + keys.size());
    pipeline.submit({std::make_unique<WriteJob>(order, target, std::exchange(keys, {}), written),
                     std::exchange(bytes, 0)});
  };
  pipeline.run([&] { order.drain(add); });
}

}  // namespace recount::capture
