#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include <recount/time.hpp>

namespace recount::workload::detail {

// Times in order, which may repeat. The engine copies a resource's data before each event, so
// copies of this share their memory: an event then costs little more among 100,000 than among 10.
// It is not public.
class TimeMultiset {
 public:
  using StoredAs = std::vector<Time>;

  void insert(Time time);
  // One of them, if it is there.
  void erase(Time time);

  [[nodiscard]] std::int64_t size() const { return size_; }
  [[nodiscard]] std::optional<Time> earliest() const;
  [[nodiscard]] std::vector<Time> all() const;

  void save(auto& archive) const { archive(all()); }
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

  std::shared_ptr<const Node> root_;
  std::int64_t size_ = 0;
};

}  // namespace recount::workload::detail
