#pragma once

// Puts the dumps of an import in order, and dates them.

#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "engine/capture/dumps/list_order.hpp"
#include "engine/capture/dumps/source_parts.hpp"

namespace recount::capture {

// Orders the lists, both the new ones and those that the journal has, and gives each part of a dump
// its time. A list that is known to be later than another always gets a later time.
class DumpTimeline {
 public:
  struct Options {
    // When the last dump was taken, if the user says so.
    std::optional<Time> captured_at;
    // The time of the last record in the journal that is being appended to.
    Time end_of_journal = Time::min();
  };

  DumpTimeline(std::vector<SourcePart> parts, Options options);
  DumpTimeline(const DumpTimeline&) = delete;
  DumpTimeline& operator=(const DumpTimeline&) = delete;

  // Call this if no object appears in two versions across the new dumps. Unless their lists show
  // that time passed between them, they are parts of one dump, and all get its newest time.
  void join_if_one_dump();

  [[nodiscard]] const std::vector<SourcePart>& parts() const { return parts_; }
  [[nodiscard]] const SourcePart& part_of(const SortKey& key) const { return parts_[key.file]; }
  // The lists from the first to the last, without the repeats.
  [[nodiscard]] const std::vector<SourcePart*>& lists() const { return lists_; }
  // Lists that have no kind and namespace in common are unordered.
  [[nodiscard]] ListOrder compare(const SourcePart& first, const SourcePart& second) const;
  [[nodiscard]] bool is_before(const SourcePart& first, const SourcePart& second) const {
    return std::is_lt(compare(first, second).order);
  }
  // The newest timestamp in the new dumps.
  [[nodiscard]] Time newest() const { return newest_; }

 private:
  void mark_repeats();
  void sort_lists();
  [[nodiscard]] std::vector<std::size_t> find_predecessors(std::size_t position) const;
  void join_files_of_each_dump();
  void date_last_dump(Time captured_at);
  void date_after_earlier_lists(std::size_t position);
  void date_before_journaled_lists(std::size_t position);
  [[nodiscard]] std::optional<Time> measured_time(const SourcePart& part,
                                                  const SourcePart& other) const;
  [[nodiscard]] bool has_successor(std::size_t position) const;

  std::vector<SourcePart> parts_;
  Options options_;
  std::vector<SourcePart*> lists_;
  std::vector<std::vector<std::size_t>> predecessors_;  // for each list, as positions in `lists_`
  Time newest_ = Time::min();
  mutable std::map<std::pair<const SourcePart*, const SourcePart*>, ListOrder> compared_;
  // Whether any two new lists have been found to be in an order.
  mutable bool has_time_passed_ = false;
};

}  // namespace recount::capture
