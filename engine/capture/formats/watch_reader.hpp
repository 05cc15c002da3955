#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "engine/capture/order/spool.hpp"

namespace recount::capture {

// Follows the events of one watch stream, and notices where it lost its place and listed again.
class WatchReader {
 public:
  WatchReader(Spool& spool, ImportStats& stats) : spool_(&spool), stats_(&stats) {}

  [[nodiscard]] static bool is_event(Json record);

  // An ADDED, MODIFIED or DELETED event, whose object `observation` identifies.
  void change(std::string_view type, Observation observation, Json object);
  // `location` has the file and line.
  void bookmark(Observation location, Json object);
  void error(const Observation& location, Json status);

 private:
  struct WatchedObject {
    std::string uid;
    std::string version;
    LineNumber line = 0;  // where it was last seen
  };
  struct Gap {
    LineNumber line = 0;  // what has not been seen from here on is in doubt
    std::string version;
    bool listing = false;
  };

  void open_gap(const Observation& location, LineNumber line);
  void end_list(const Observation& location);
  void add(Form form, const Observation& location, const Name& name, const std::string& uid = {});

  Spool* spool_;
  ImportStats* stats_;
  Name kind_;
  std::map<Name, WatchedObject> watched_;
  std::string newest_version_;
  LineNumber last_change_ = 0;  // the last line that cannot be part of a list
  std::optional<Gap> gap_;
};

}  // namespace recount::capture
