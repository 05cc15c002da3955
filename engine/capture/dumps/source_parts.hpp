#pragma once

// Divides the sources of an import into parts. A part is one list in a file, or all the rest of a
// file.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/capture/dumps/dump_list.hpp"

namespace recount::capture {

struct SourcePart {
  enum class Type : std::uint8_t {
    stream,   // an audit log, a watch, or a file that shows an object in several versions
    objects,  // objects of a dump that say nothing about other objects
    list,
  };

  DumpList list;
  Type type = Type::stream;
  bool is_stored = false;             // it was read from a journal
  bool is_journaled = false;          // it was read from the journal that is being appended to
  std::optional<std::string> bundle;  // the root of its bundle
  std::optional<Time> bundle_time;

  // DumpTimeline sets the remaining fields, and `list.stamp`.

  // It repeats a list that the journal already has.
  bool is_repeat = false;
  // It follows a list that has higher resourceVersions.
  bool follows_restore = false;
  // The list is known to have been taken at or after this time, which may be before `list.stamp`.
  Time earliest = Time::min();

  [[nodiscard]] bool is_new_list() const {
    return type == Type::list && !is_journaled && !is_repeat;
  }
};

// What a reader finds at the end of a list.
struct ListEnd {
  bool is_whole = false;
  std::string version;
};

// Collects the parts while the sources are read. The Spool numbers them, in `SortKey::file`.
class SourceParts {
 public:
  // Adds an observation to the part `key.file`.
  void add(const SortKey& key, const Observation& observation, Json body, bool is_stored);
  // Makes the part a list, unless it turns out to be a stream or a single object.
  void end_list(std::uint32_t part, const ListEnd& end);
  // Adds the lists that a journal has stored with an observation.
  void add_stored_list(std::uint32_t part, DumpList list, bool is_journaled);
  void set_bundle_time(std::uint32_t part, std::optional<Time> time) {
    part_at(part).bundle_time = time;
  }
  void drop(std::uint32_t part);

  // Returns the parts by their numbers. Further parts follow them, for the lists that a bundle
  // saves as a folder. Times after `latest` are ignored.
  [[nodiscard]] std::vector<SourcePart> finish(Time latest);

 private:
  SourcePart& part_at(std::uint32_t number);
  void add_folder_lists(Time latest);

  std::vector<SourcePart> parts_;
  std::map<std::uint32_t, DumpList> stored_lists_;
};

}  // namespace recount::capture
