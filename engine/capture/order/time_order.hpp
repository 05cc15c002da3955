#pragma once

// Merges the histories of all objects into the order in which they are written to the journal.

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "engine/capture/dumps/dump_timeline.hpp"
#include "engine/capture/order/absence.hpp"
#include "engine/capture/order/spool.hpp"

namespace recount::capture {

// Orders the observations of all objects by time, and estimates a time for those that have no
// measured time. The order within each object's history is preserved. The constructor drains the
// spool and does all the work.
class TimeOrder {
 public:
  TimeOrder(Spool& spool, ImportStats& stats, DumpTimeline::Options options);

  [[nodiscard]] std::uint64_t size() const { return size_; }
  // A new observation that belongs before one that the journal already has for the same object. If
  // there is such an observation, the import cannot append to the journal.
  [[nodiscard]] const std::optional<SortKey>& first_out_of_order() const {
    return first_out_of_order_;
  }
  // Visits, in order, the keys of the observations that the journal lacks. Those with an unknown
  // time come last.
  void drain(const std::function<void(const SortKey&)>& visit) { by_time_.drain(visit); }
  // Any thread may call these two, also during `drain`.
  [[nodiscard]] Observation observation_of(const SortKey& key) const;
  // What the last observation must have as its `lists`.
  [[nodiscard]] std::string encode_new_lists() const;

 private:
  // Whether the keys of one object show it in two versions across the new dumps.
  [[nodiscard]] bool differs_across_dumps(const std::vector<SortKey>& keys) const;
  void estimate_streams(Sorter& by_descending_version, Sorter& by_object) const;
  void assign_rank(SortKey& key) const;
  // Adjusts the times and ranks of one object's keys, so that sorting by time preserves their
  // order. Then adds the new keys to `by_time_`.
  void add_object(std::vector<SortKey>& history);
  void add_user_inputs();
  void add_end_of_dumps();
  void add(const SortKey& key);

  const Spool* spool_;
  std::size_t run_length_;
  DumpTimeline timeline_;
  AbsenceFinder absences_;
  Time end_;  // the latest time so far, in the journal or of a new key
  std::vector<int> depths_;
  std::vector<SortKey> user_inputs_;  // these apply from the start of the import
  std::optional<Time> earliest_new_;
  std::optional<Time> earliest_journaled_;
  Sorter by_time_;
  std::uint64_t size_ = 0;
  std::optional<SortKey> first_out_of_order_;
};

}  // namespace recount::capture
