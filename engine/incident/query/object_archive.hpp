#pragma once

// What the captures behind a journal showed, and where.

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "engine/capture/adapter/inventory.hpp"
#include "engine/capture/kube/observation.hpp"
#include "engine/capture/syntax/json.hpp"
#include "journal/base/temp_file.hpp"
#include "journal/journal.hpp"

namespace recount::incident {

struct Citation {
  std::string file;
  capture::LineNumber line = 0;
  std::string about;  // what is to be found there

  bool operator==(const Citation&) const = default;
};

// One observation, parsed. An empty one stands for what no capture shows.
class RawObject {
 public:
  RawObject() = default;
  explicit RawObject(capture::Observation observation);

  explicit operator bool() const { return parser_ != nullptr; }
  const capture::Observation* operator->() const { return &observation_; }
  // Valid while the exhibit is.
  [[nodiscard]] capture::Json object() const { return object_; }
  [[nodiscard]] capture::Json operator[](std::string_view key) const { return object_[key]; }
  // Adds nothing if it is empty, or is there already.
  void cite(std::vector<Citation>& citations, std::string about) const;

 private:
  capture::Observation observation_;
  std::shared_ptr<capture::JsonParser> parser_;
  capture::Json object_;
};

// Finds the observations of an imported journal by name. A host's journal has none.
class ObjectArchive {
 public:
  struct Entry {
    Sequence sequence{};
    Stamp stamp;
    capture::Form form{};
    capture::Source source{};
    journal::TempFile::Extent stored;
  };

  ObjectArchive(const journal::Journal& journal, Sequence through);

  [[nodiscard]] const std::map<Name, std::vector<Entry>>& by_name() const { return by_name_; }
  // Those up to that record, in order.
  [[nodiscard]] std::span<const Entry> observations_of(const Name& name, Sequence through) const;
  [[nodiscard]] RawObject open(const Entry& entry) const;
  // The last whole version, or the one that many before it.
  [[nodiscard]] RawObject whole_version(const Name& name, Sequence through,
                                        std::size_t versions_back = 0) const;
  // The core Events of an object, oldest first, each in its last version. They go by its uid, or
  // else by its name.
  [[nodiscard]] std::vector<RawObject> events_of(const Name& name, const std::string& uid,
                                                 Sequence through) const;

  [[nodiscard]] const capture::Inventory& inventory() const { return inventory_; }
  // Whether a record is the first that an observation gave.
  [[nodiscard]] bool starts_observation(Sequence sequence) const;
  // After this only dumps show anything.
  [[nodiscard]] std::optional<Time> end_of_streams() const { return end_of_streams_; }

 private:
  journal::TempFile file_;
  std::map<Name, std::vector<Entry>> by_name_;
  std::map<std::string, std::set<Name>> events_by_uid_;
  std::map<Name, std::set<Name>> events_by_name_;  // those that give no uid
  std::vector<Sequence> first_records_;
  capture::Inventory inventory_;
  std::optional<Time> end_of_streams_;
};

}  // namespace recount::incident
