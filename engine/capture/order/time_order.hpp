#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "engine/capture/order/spool.hpp"

namespace recount::capture {

// Puts the observations of all objects into one order, and gives a time to those that have none.
// Each object keeps its own order throughout.
class TimeOrder {
 public:
  // `captured_at` is the time of the dumps, if the user knows it.
  TimeOrder(Spool& spool, ImportStats& stats, std::optional<Time> captured_at);

  [[nodiscard]] std::uint64_t size() const { return size_; }
  // An observation that comes before one that the journal has of the same object, if any.
  [[nodiscard]] const std::optional<SortKey>& first_out_of_order() const {
    return first_out_of_order_;
  }
  // Visits those that the journal lacks, in order, with the unknown times last.
  void drain(const std::function<void(const SortKey&)>& visit) { by_time_.drain(visit); }

 private:
  struct File {
    std::optional<Time> newest;  // in any of its objects
    bool is_stream = false;      // it shows an object more than once
  };

  // Returns the newest dump among them.
  std::optional<std::uint32_t> scan_files(const std::vector<SortKey>& keys);
  [[nodiscard]] Stamp dump_time(std::uint32_t file) const;
  void estimate_streams(Sorter& by_descending_version, Sorter& by_object) const;
  void assign_rank(SortKey& key) const;
  void add_object(std::vector<SortKey>& history);
  void add_if_missed(const SortKey& last);
  void add_user_inputs();

  std::size_t run_length_;
  std::optional<Time> captured_at_;
  std::vector<File> files_;
  std::map<std::uint64_t, std::set<std::uint32_t>> dumps_by_scope_;
  std::optional<Time> newest_in_dumps_;
  bool dumps_overlap_ = false;
  std::vector<int> depths_;
  std::vector<SortKey> user_inputs_;  // what the user says, which holds from the start
  std::optional<Time> earliest_new_;
  std::optional<Time> earliest_journaled_;
  Sorter by_time_;
  std::uint64_t size_ = 0;
  std::optional<SortKey> first_out_of_order_;
};

}  // namespace recount::capture
