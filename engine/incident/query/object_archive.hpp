#pragma once

// Access to the captured objects that an imported journal stores as attachments, and to the file
// and line that each one came from.

#include <array>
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
#include "engine/incident/query/name_index.hpp"
#include "engine/incident/query/stored_observations.hpp"
#include "journal/base/temp_file.hpp"
#include "journal/journal.hpp"

namespace recount::incident {

// The place in a capture that supports a statement in an answer.
struct Citation {
  std::string file;
  capture::LineNumber line = 0;
  std::string about;  // what the reader will find there

  bool operator==(const Citation&) const = default;
};

// One observation with its JSON parsed. `->` gives the observation, and `[]` gives a member of the
// JSON. An empty RawObject means that the capture has no such object; all its members are absent.
class RawObject {
 public:
  RawObject() = default;
  explicit RawObject(capture::Observation observation);

  explicit operator bool() const { return parsed_ != nullptr; }
  const capture::Observation* operator->() const { return &**this; }
  const capture::Observation& operator*() const;
  // The result is valid while this RawObject, or a copy of it, exists.
  [[nodiscard]] capture::Json object() const { return object_; }
  [[nodiscard]] capture::Json operator[](std::string_view key) const { return object_[key]; }
  // Appends a citation of this object, unless the object is empty or the citation is already there.
  void cite(std::vector<Citation>& citations, std::string about) const;

 private:
  struct Parsed;

  std::shared_ptr<const Parsed> parsed_;
  capture::Json object_;
};

// The observations in an imported journal, by object name. It reads the journal's indexes, and an
// observation only when that is opened. It indexes the records that have no index itself, and
// copies their observations to a temporary file. The archive is empty for a journal that a host
// wrote.
//
// The journal must outlive the archive. Only one thread at a time may use an archive.
class ObjectArchive {
 public:
  using Entry = capture::IndexEntry;
  // The latest version of a Kubernetes Event.
  struct Event {
    Entry entry;
    std::optional<Time> last_time;
    bool is_warning = false;
  };

  // Covers the observations up to and including the record `through`.
  ObjectArchive(const journal::Journal& journal, Sequence through);

  [[nodiscard]] bool is_empty() const { return index_.scopes().empty(); }
  // Whether few observations had to be copied, so that building the archive was quick.
  [[nodiscard]] bool is_mostly_indexed() const {
    return copies_.size() <= capture::IndexEncoder::max_observations / 8;
  }
  [[nodiscard]] bool contains(const Name& name) const { return index_.contains(name); }
  // The kinds and namespaces that have an observation of one of the forms, or of any form if none
  // is given. They are in order, and have no `name`.
  [[nodiscard]] std::vector<Name> scopes(std::initializer_list<capture::Form> forms = {}) const;
  // Those of the scopes that are of one kind.
  [[nodiscard]] std::vector<Name> scopes_of_kind(const std::string& group, const std::string& kind,
                                                 std::size_t limit) const;
  // The API groups of the scopes, in order.
  [[nodiscard]] std::vector<std::string> groups() const;
  [[nodiscard]] bool has_only_events(const Name& scope) const;
  // Every name that a scope has ever had, in order. A name that is empty stands for a whole list.
  [[nodiscard]] const std::vector<Name>& names_in(const Name& scope) const {
    return index_.names_in(scope);
  }

  // The observations of `name` up to and including the record `through`, oldest first.
  [[nodiscard]] std::span<const Entry> observations_of(const Name& name, Sequence through) const;
  // The users and field managers in the observations of `name`. An empty one is unknown.
  [[nodiscard]] std::vector<std::string_view> writers_of(const Name& name) const {
    return index_.writers_of(name);
  }
  [[nodiscard]] RawObject open(const Entry& entry) const;
  // The latest whole version of the object as of the record `through`, or the version
  // `versions_back` before that one. The search stops at a removal, and then the result is empty.
  [[nodiscard]] RawObject whole_version(const Name& name, Sequence through,
                                        std::size_t versions_back = 0) const;
  // The digest of the latest whole version as of the record `through`, if an index has it.
  [[nodiscard]] std::optional<capture::ObjectDigest> digest_of(const Name& name,
                                                               Sequence through) const;
  // The Kubernetes Events about an object, oldest first. An Event is matched by the object's uid,
  // or by the object's name if the Event gives no uid.
  [[nodiscard]] std::vector<Event> events_of(const Name& name, const std::string& uid,
                                             Sequence through) const;

  // Whether, as of the record `through`, the audit log has created an object of this kind and
  // namespace without showing it.
  [[nodiscard]] bool has_unseen_creation(const Name& scope, Sequence through) const;

  // It says only which kinds and namespaces the capture shows, and how.
  [[nodiscard]] const capture::Inventory& inventory() const;
  // The first of the records that each observation produced, in order.
  [[nodiscard]] std::vector<Sequence> first_records() const { return index_.sequences(); }
  // The time of the last observation from an audit log or a watch. After that time, only dumps show
  // anything. Empty if the capture has no such observation with a known time.
  [[nodiscard]] std::optional<Time> end_of_streams() const { return index_.end_of_streams(); }

 private:
  // An observation that has no stored index. A pruned record may have several.
  struct Copy {
    Sequence sequence{};
    capture::Form form{};
    journal::TempFile::Extent extent;
  };

  [[nodiscard]] std::vector<journal::AttachmentIndex> read_indexes(const journal::Journal& journal,
                                                                   Sequence through);
  [[nodiscard]] const Entry* find_whole_version(const Name& name, Sequence through,
                                                std::size_t versions_back) const;
  [[nodiscard]] capture::Observation read(const Entry& entry) const;
  void add_listings(const Name& scope, capture::Inventory& inventory) const;

  journal::TempFile file_;
  std::vector<Copy> copies_;
  NameIndex index_;
  mutable AttachmentCache attachments_;
  // Rules often open one object several times in a row. The position is a hash of the record.
  mutable std::array<std::pair<Sequence, RawObject>, 61> recently_opened_;
  mutable std::optional<capture::Inventory> inventory_;
};

}  // namespace recount::incident
