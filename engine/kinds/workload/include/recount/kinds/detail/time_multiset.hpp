#pragma once

// A sorted multiset of times that is cheap to copy.

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include <recount/time.hpp>

namespace recount::workload::detail {

// The engine copies a resource's data before each event, so that the event can be undone. Copies of
// a TimeMultiset therefore share their nodes, and an event costs little more with 100,000 entries
// than with 10. Copies may be used on different threads.
class TimeMultiset {
 public:
  using StoredAs = std::vector<Time>;

  void insert(Time time);
  // Erases one occurrence of `time`. Does nothing if there is none.
  void erase(Time time);

  [[nodiscard]] std::int64_t size() const { return size_; }
  [[nodiscard]] std::optional<Time> earliest() const;
  [[nodiscard]] std::vector<Time> all() const;

  void save(auto& encoder) const {
    if (encoder.is_for_checksum) {
      encoder(size_, hash_sum_);
    } else {
      encoder(all());
    }
  }
  void load(auto& archive) {
    std::vector<Time> times;
    archive(times);
    *this = {};
    for (const Time time : times) insert(time);
  }
  bool operator==(const TimeMultiset& other) const {
    return root_ == other.root_ || all() == other.all();
  }

 private:
  struct Node;

  friend void prefetch_heap(const TimeMultiset& times) {
    if (times.root_) times.prefetch_root();
  }
  void prefetch_root() const;

  std::shared_ptr<Node> root_;
  std::int64_t size_ = 0;
  std::uint64_t hash_sum_ = 0;  // the sum of the hashes of the entries
};

}  // namespace recount::workload::detail
