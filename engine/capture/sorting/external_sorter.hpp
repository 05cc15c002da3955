#pragma once

// An external merge sort for values of a fixed size.

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <functional>
#include <queue>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "journal/base/temp_file.hpp"

namespace recount::capture {

// Sorts more values than fit in memory. Each run of `run_length` values is sorted and written to a
// temporary file, and `drain` merges the runs. `less` must be a total order with no ties, or the
// result would depend on the run length.
template <class Value>
  requires std::is_trivially_copyable_v<Value>
class ExternalSorter {
 public:
  using Less = bool (*)(const Value&, const Value&);

  ExternalSorter(Less less, std::size_t run_length) : less_(less), run_length_(run_length) {}

  void add(const Value& value) {
    if (buffer_.size() == run_length_) spill();
    buffer_.push_back(value);
  }

  // Visits the values in order, and leaves the sorter empty.
  void drain(const std::function<void(const Value&)>& visit) {
    if (runs_.empty()) {
      std::ranges::sort(buffer_, less_);
      std::ranges::for_each(buffer_, visit);
    } else {
      spill();
      buffer_.shrink_to_fit();
      merge(visit);
    }
    buffer_ = std::vector<Value>();
    runs_.clear();
  }

 private:
  using Extent = journal::TempFile::Extent;
  struct Run {
    Extent unread;
    std::vector<Value> buffered;  // in reverse order, so the next value is at the back
  };

  void spill() {
    std::ranges::sort(buffer_, less_);
    const auto bytes = std::as_bytes(std::span(buffer_));
    runs_.push_back({file_.append({reinterpret_cast<const char*>(bytes.data()), bytes.size()})});
    buffer_.clear();
  }

  bool refill(Run& run) {
    constexpr std::size_t values_at_once = 256;
    const std::uint64_t size = std::min(run.unread.size, values_at_once * sizeof(Value));
    if (size == 0) return false;
    const std::string bytes = file_.read({.offset = run.unread.offset, .size = size});
    run.unread = {.offset = run.unread.offset + size, .size = run.unread.size - size};
    run.buffered.resize(size / sizeof(Value));
    std::memcpy(run.buffered.data(), bytes.data(), size);
    std::ranges::reverse(run.buffered);
    return true;
  }

  void merge(const std::function<void(const Value&)>& visit) {
    const auto later = [this](Run* left, Run* right) {
      return less_(right->buffered.back(), left->buffered.back());
    };
    std::priority_queue<Run*, std::vector<Run*>, decltype(later)> heads(later);
    for (Run& run : runs_) {
      if (refill(run)) heads.push(&run);
    }
    while (!heads.empty()) {
      Run* run = heads.top();
      heads.pop();
      visit(run->buffered.back());
      run->buffered.pop_back();
      if (!run->buffered.empty() || refill(*run)) heads.push(run);
    }
  }

  Less less_;
  std::size_t run_length_;
  std::vector<Value> buffer_;
  std::vector<Run> runs_;
  journal::TempFile file_;
};

}  // namespace recount::capture
