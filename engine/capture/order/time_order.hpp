#pragma once

// Merges the histories of all objects into the order in which they are written to the journal.

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "engine/capture/order/spool.hpp"

namespace recount::capture {

// Orders the observations of all objects by time, and estimates a time for those that have no
// measured time. The order within each object's history is preserved. The constructor drains the
// spool and does all the work.
class TimeOrder {
 public:
  // `captured_at` is the time at which the dumps were taken, if the user gave one.
  TimeOrder(Spool& spool, ImportStats& stats, std::optional<Time> captured_at);

  [[nodiscard]] std::uint64_t size() const { return size_; }
  // A new observation that belongs before one that the journal already has for the same object. If
  // there is such an observation, the import cannot append to the journal.
  [[nodiscard]] const std::optional<SortKey>& first_out_of_order() const {
    return first_out_of_order_;
  }
  // Visits, in order, the observations that the journal lacks. Those with an unknown time come
  // last.
  void drain(const std::function<void(const SortKey&)>& visit) { by_time_.drain(visit); }

 private:
  struct File {
    std::optional<Time> newest;  // the newest timestamp in any of its objects
    bool is_stream = false;      // whether it shows an object in several versions
  };

  // Updates what is known about the dump files from the keys of one object. Returns the newest dump
  // file that lists the object.
  std::optional<std::uint32_t> scan_files(const std::vector<SortKey>& keys);
  [[nodiscard]] Stamp dump_time(std::uint32_t file) const;
  void estimate_streams(Sorter& by_descending_version, Sorter& by_object) const;
  void assign_rank(SortKey& key) const;
  // Adjusts the times and ranks of one object's keys, so that sorting by time preserves their
  // order. Then adds the new keys to `by_time_`.
  void add_object(std::vector<SortKey>& history);
  void add_if_missed(const SortKey& last);
  void add_user_inputs();

  std::size_t run_length_;
  std::optional<Time> captured_at_;
  std::vector<File> files_;
  std::map<std::uint64_t, std::set<std::uint32_t>> dumps_by_scope_;
  std::optional<Time> newest_in_dumps_;
  // Whether two dump files show the same object in different versions.
  bool dumps_overlap_ = false;
  std::vector<int> depths_;
  std::vector<SortKey> user_inputs_;  // these apply from the start of the import
  std::optional<Time> earliest_new_;
  std::optional<Time> earliest_journaled_;
  Sorter by_time_;
  std::uint64_t size_ = 0;
  std::optional<SortKey> first_out_of_order_;
};

}  // namespace recount::capture
