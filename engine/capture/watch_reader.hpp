#pragma once

#include <map>
#include <string>

#include "engine/capture/spool.hpp"

namespace recount::capture {

// Follows the events of one watch stream.
class WatchReader {
 public:
  WatchReader(Spool& spool, Tally& tally) : spool_(&spool), tally_(&tally) {}

  [[nodiscard]] static bool is_event(Json record);

  // An ADDED, MODIFIED or DELETED event, whose object `seen` identifies.
  void change(std::string_view type, Observation seen, Json object);
  // `place` has the file and line.
  void bookmark(Observation place, Json object);
  void error(Observation place, Json status);

 private:
  struct Watched {
    std::string uid;
    bool in_doubt = false;  // it has not been seen since a gap
  };

  void add_for_kind(Form form, Observation place);

  Spool* spool_;
  Tally* tally_;
  std::map<Name, Watched> watched_;
  Name kind_;
  std::string newest_version_;
};

}  // namespace recount::capture
