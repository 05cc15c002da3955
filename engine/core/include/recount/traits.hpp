#pragma once

// The small structs with which events and machines describe themselves.

#include <cstdint>
#include <string>
#include <string_view>

namespace recount {

// The name and version under which an event is stored. Never change the name once a journal holds
// the event; the C++ struct can be renamed freely.
//
// Raise the version by one when you add, remove or reorder fields or change their types, and give
// the event a `Previous` and an `upgrade` (see <recount/kind.hpp>). Widening an integer, appending
// a value to an enum and a rename that is listed in `renamed_fields` need no new version.
//
// A kind's Data gets a Tag, a `Previous` and an `upgrade` in the same way, when it gains a field.
struct Tag {
  std::string_view name;
  std::uint32_t version = 1;
};

// Which changes to a condition update its lastTransitionTime. See `Machine::stamping`.
enum class Stamping : std::uint8_t {
  on_status,      // only a new status, as in Kubernetes
  on_any_change,  // also a new reason, message or observedGeneration, as in Crossplane
  as_supplied,    // none: the machine supplies the time, through Report::Stamps
};

// A named variant of a machine's rules, such as the behaviour of an older controller. List it in
// the machine's `profiles` and test for it with `under`. A host turns it on with `Rules::choose`,
// and the command with `--rules`.
struct Profile {
  std::string_view name;
  std::string_view about;  // a description for `recount describe`
  // What the profile decides, or empty. Profiles with the same choice exclude each other.
  std::string_view choice;
  // Marks the profile that names the default behaviour. Choosing it is not recorded in the journal,
  // so no function may test for it.
  bool is_default = false;
};

// A condition that a machine may report. See `Machine::conditions`.
struct ConditionType {
  std::string_view name;
  std::string_view about;  // a description for `recount describe`
};

// An index on a kind's data, by which `Engine::list` finds resources. List it in the machine:
//
//   static constexpr std::array indexes{
//       DataIndex<Data>{.name = "tenant", .value = [](const Data& data) { return data.tenant; }},
//       DataIndex<Data>{.name = "vm", .value = vm_id_of, .is_unique = true}};
//
// A resource whose value is empty is not in the index. The function must be pure, and must not
// throw. An index is kept only in memory, so adding or removing one needs no new revision.
//
// A send or a batch that would give two resources the same value in a unique index is refused, and
// so is a deploy that adds such an index over duplicates. A timer cannot be refused. If a timer
// makes a duplicate, the log says so, and a look-up finds both resources.
template <class Data>
struct DataIndex {
  std::string_view name;
  std::string (*value)(const Data& data) = nullptr;
  bool is_unique = false;
};

// Maps a state's old name to its current name. A journal stores states by name, so list a state in
// the machine's `renamed_states` when you rename it or merge it into another. When you remove a
// whole region, list each of its states with an empty `is`.
struct RenamedState {
  std::string_view was;
  std::string_view is;
};

// Says that a field of an event or of a kind's Data, or a value of an enum that the struct holds,
// has a new name and the same meaning. List it inside the struct:
//
//   static constexpr std::array renamed_fields{RenamedField{"gb", "size_in_gb"}};
//
// Without this line a journal that has the old name is refused, because the old values might belong
// to a field that has been replaced.
struct RenamedField {
  std::string_view was;
  std::string_view is;
};

}  // namespace recount
