#pragma once

// Finds the changes of spec that `timeline` shows, each with its writer. They come from the
// captured objects, so they include the changes that no machine takes notice of.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "engine/incident/diff/edits.hpp"
#include "engine/incident/query/selection.hpp"

namespace recount::incident {

// What one writer did to one object in one observation.
struct SpecChange {
  // `written` is a write to an object whose earlier version the capture lacks.
  enum class Type : std::uint8_t { created, changed, written, removed };
  friend constexpr auto names(Type /*unused*/) {
    return std::array{"created", "changed", "written to", "removed"};
  }

  Sequence sequence{};  // the first record of the observation
  Stamp stamp;
  Name name;
  std::string uid;
  Type type{};
  std::string author;  // as in Edit. It can be empty only for `changed`.
  std::vector<FieldChange> fields;
  std::vector<Citation> evidence;
};

// Reads a journal's observations once, in order. The selection must outlive the finder.
class SpecChangeFinder {
 public:
  // Changes up to and including the record `after` are not reported.
  SpecChangeFinder(const Selection& selection, Sequence after)
      : selection_(&selection), after_(after) {}

  // The changes up to and including the record `through`, in order. Each call continues where the
  // last one stopped, so it can follow a growing journal.
  [[nodiscard]] std::vector<SpecChange> read(const journal::Journal& journal, Sequence through);

 private:
  // What is needed to work out an object's next change.
  struct Baseline {
    // A whole version with the current spec, and then the writes since that did not show the
    // object.
    std::vector<journal::TempFile::Extent> observations;
    std::string uid;
    // The hash of what a change of spec alters. Most writes are to the status and leave it the
    // same, so they need no comparison field by field. Empty until it is needed.
    std::optional<std::size_t> spec_hash;
    bool is_scaled = false;  // a write to /scale has changed the spec since the whole version
  };

  void add(Sequence sequence, const RawObject& observation, std::string_view bytes);
  void add_whole_version(Sequence sequence, const RawObject& observation, std::string_view bytes);
  [[nodiscard]] RawObject read_copy(journal::TempFile::Extent stored) const;
  void compare(Sequence sequence, const RawObject& observation, const Baseline& baseline);
  void add_whole_change(Sequence sequence, const RawObject& observation, SpecChange::Type type,
                        std::string author);

  const Selection* selection_;
  Sequence after_;
  Sequence next_{};
  journal::TempFile file_;
  boost::unordered_flat_map<Name, Baseline, NameHash> baselines_;
  std::vector<SpecChange> found_;
};

}  // namespace recount::incident
