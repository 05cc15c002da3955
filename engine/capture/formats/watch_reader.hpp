#pragma once

// Turns the events of a saved watch stream into observations.

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "engine/capture/order/spool.hpp"

namespace recount::capture {

// Follows the events of one watch stream. It detects where the watch lost its position and listed
// all objects again, and records a gap there. Objects that the new list lacks are recorded as
// removed. The spool and the stats must outlive the reader.
class WatchReader {
 public:
  WatchReader(Spool& spool, ImportStats& stats) : spool_(&spool), stats_(&stats) {}

  [[nodiscard]] static bool is_event(Json record);

  // Handles an ADDED, MODIFIED or DELETED event. `observation` holds the identity of `object`.
  void change(std::string_view type, Observation observation, Json object);
  // Handle a BOOKMARK and an ERROR event. `location` holds the file and line of the event.
  void bookmark(Observation location, Json object);
  void error(const Observation& location, Json status);

 private:
  struct WatchedObject {
    std::string uid;
    std::string version;
    LineNumber line = 0;  // the line on which the object was last seen
  };
  struct Gap {
    // An object that is not seen again after this line may have been deleted during the gap.
    LineNumber line = 0;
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
