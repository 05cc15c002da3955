#pragma once

// The `diff` question: how the captured objects differ between two moments, and who changed them.

#include <array>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/incident/diff/edits.hpp"
#include "engine/incident/diff/intent.hpp"
#include "engine/incident/query/moment.hpp"
#include "engine/incident/query/selection.hpp"

namespace recount::incident {

// How one object differs between two moments. An edit is a change that a person or a deploy tool
// may have made, other than to the status.
struct ObjectDiff {
  // `missing` means that the object is gone, and that only a later dump shows it.
  // `written` means that only `requests` show a change.
  enum class Type : std::uint8_t { created, first_seen, changed, removed, missing, written };
  friend constexpr auto names(Type /*unused*/) {
    return std::array{"created", "first seen", "changed", "removed", "missing", "written to"};
  }
  // One changed field, with the time, author and evidence of the last edit that touched it.
  struct Field {
    FieldChange change;
    Stamp stamp;
    std::string author;
    std::vector<Citation> evidence;
    FieldRole role{};
    bool is_edit = false;
  };
  // A write whose effect the fields do not show, such as one that was logged without its content.
  struct Request {
    std::string what;
    Stamp stamp;
    std::string author;
    std::vector<Citation> evidence;
    bool is_edit = false;
    bool was_refused = false;
  };

  Name name;
  std::string uid;
  Type type{};
  // The stamp, author and evidence describe the creation or the removal. For a changed object they
  // describe the last edit.
  Stamp stamp;
  std::string author;
  std::vector<Citation> evidence;
  bool is_edit = false;  // whether the creation or the removal is an edit
  bool has_controller = false;
  // For a new object, the changes of spec since its first version.
  std::vector<Field> fields;
  std::vector<Request> requests;

  [[nodiscard]] bool is_arrival_or_removal() const {
    return type != Type::changed && type != Type::written;
  }
  // The time of the latest edit, or nothing if no part of the difference is an edit.
  [[nodiscard]] std::optional<Time> last_edit_time() const;
  [[nodiscard]] bool has_edit() const { return last_edit_time().has_value(); }
};

struct DiffAnswer {
  std::vector<ObjectDiff> differences;
  std::vector<std::string> warnings;
  std::set<Name> changed_back;  // the objects with an edited field that has its old value again
  std::size_t left_out = 0;     // the number of differences that `keep_only_spec` has removed
};

// The net differences between the two moments. Those with an edit come first, in order of their
// last edit, and the others follow in order of name. A field that changed and changed back is left
// out. So is an object that was created and removed in between, unless an audit log shows that its
// deletion was an edit. Requests are listed from after the record `requests_after`. Throws
// UsageError as `selected_names` does.
[[nodiscard]] DiffAnswer differences_between(const journal::Journal& journal,
                                             const Selection& selection, const Moment& since,
                                             const Moment& until, Sequence requests_after);

// Removes status, bookkeeping and refused requests from the answer. Unless `keeps_generated` is
// set, it also removes the objects that controllers made and that nobody edited.
void keep_only_spec(DiffAnswer& answer, bool keeps_generated);

}  // namespace recount::incident
