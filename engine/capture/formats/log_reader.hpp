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
  LogReader(const AdapterRegistry& adapters, Spool& spool, ImportStats& tally)
      : adapters_(&adapters), spool_(&spool), tally_(&tally) {}

  // Returns false, and counts nothing, if it has no such message. Throws UsageError.
  bool read(Input& input, const std::string& file);

  // A line has no year of its own. `year` is that of each log's first line; without one, a log must
  // end close to `near`. Throws UsageError otherwise.
  void date(std::optional<std::chrono::year> year, std::optional<Time> near);

  // A time within a log.
  struct Yearless {
    std::chrono::month_day day{};
    Duration time_of_day{};
    std::chrono::years after_first{};
  };

 private:
  struct Undated {
    journal::TempFile::Extent observation;
    Yearless when;
  };
  struct Log {
    std::string file;
    std::vector<Undated> messages;
  };

  // Returns whether any kind wanted it.
  bool offer(Observation place, const std::string& text, const Yearless& when);

  const AdapterRegistry* adapters_;
  Spool* spool_;
  ImportStats* tally_;
  JsonParser parser_;
  journal::TempFile waiting_;
  std::vector<Log> logs_;
};

}  // namespace recount::capture
