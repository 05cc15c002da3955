#pragma once

// Numbers the lists in one file, and tells the spool where each ends and whether it is whole.

#include <cstdint>
#include <string>
#include <utility>

#include "engine/capture/order/spool.hpp"

namespace recount::capture {

// The spool must outlive the tracker.
class ListTracker {
 public:
  // What a List says about itself.
  struct Metadata {
    explicit Metadata(Json list)
        : version(list["metadata"]["resourceVersion"].scalar()),
          has_more_pages(!list["metadata"]["continue"].text().empty()) {}

    std::string version;
    bool has_more_pages;
  };

  ListTracker(std::string file, Spool& spool) : file_(std::move(file)), spool_(&spool) {}

  // The list that the next items belong to.
  [[nodiscard]] ListId current() const { return ListId{ended_ + 1}; }
  void note_lost_record() { is_whole_ = false; }

  // The pages of a list count as one list.
  void end_current(const Metadata& metadata) {
    if (metadata.has_more_pages) return;
    spool_->end_list(file_, current(), {std::exchange(is_whole_, true), metadata.version});
    ++ended_;
  }
  // A trace shows only the objects below one root, so it is never whole.
  void end_trace() { ++ended_; }
  // In a file with no List, the objects form a list, as they do in the output of `jq '.items[]'`.
  // After a List, they are more likely single objects or the changes of a watch.
  void end_file() {
    if (ended_ == 0) spool_->end_list(file_, ListId::none, {.is_whole = is_whole_});
  }

 private:
  std::string file_;
  Spool* spool_;
  std::uint64_t ended_ = 0;
  bool is_whole_ = true;
};

}  // namespace recount::capture
