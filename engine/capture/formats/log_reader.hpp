#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "engine/capture/adapter/kind_adapter.hpp"
#include "engine/capture/order/spool.hpp"

namespace recount::capture {

// Whether the text ahead is a klog log, rather than objects with a few of kubectl's own log lines
// among them. It consumes nothing.
[[nodiscard]] bool looks_like_log(Input& input);

// Reads klog logs, and keeps the messages that some kind can make something of.
class LogReader {
 public:
  LogReader(const AdapterRegistry& adapters, Spool& spool, ImportStats& stats)
      : adapters_(&adapters), spool_(&spool), stats_(&stats) {}

  // Returns false, and counts nothing, if it has no such message. Throws UsageError.
  bool read(Input& input, const std::string& file);

  // A line has no year of its own. `year` is that of each log's first line; without one, a log must
  // end close to `reference_time`. Throws UsageError otherwise.
  void assign_years(std::optional<std::chrono::year> year, std::optional<Time> reference_time);

  // A time within a log.
  struct YearlessTime {
    std::chrono::month_day day{};
    Duration time_of_day{};
    std::chrono::years years_after_first{};
  };

 private:
  struct UndatedMessage {
    journal::TempFile::Extent observation;
    YearlessTime when;
  };
  struct Log {
    std::string file;
    std::vector<UndatedMessage> messages;
  };

  // Returns whether any kind wanted it.
  bool add_if_wanted(Observation location, const std::string& text, const YearlessTime& when);

  const AdapterRegistry* adapters_;
  Spool* spool_;
  ImportStats* stats_;
  JsonParser parser_;
  journal::TempFile undated_;
  std::vector<Log> logs_;
};

}  // namespace recount::capture
