#pragma once

// What opening a journal with changed machines does to its state. `preview` in <recount/upkeep.hpp>
// returns it before a deploy, and `Engine::deploy_report` afterwards. See docs/deploying.md.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <recount/name.hpp>

namespace recount {

// If the journal was last written under the same rules, every list is empty.
struct DeployReport {
  // How the resources of a kind get their state under the new rules.
  enum class Method : std::uint8_t {
    carried,  // they keep it
    checked,  // it could not be read, so it is rebuilt from the events and found to be the same
    rebuilt,  // it is rebuilt from the events, because of `Rules::rebuild`
  };
  friend constexpr auto names(Method /*unused*/) {
    return std::array{"carried", "checked", "rebuilt"};
  }

  // A kind whose rules change, or that is rebuilt.
  struct Kind {
    std::string name;
    std::uint32_t old_revision = 0;
    std::uint32_t revision = 0;
    Method method{};
    // If a rebuild starts from the base of a pruned journal, that record. The effects of the
    // records up to it stay as they were.
    Sequence rebuilt_from{};
    std::vector<std::string> dropped_fields;  // fields of the stored data that this build lacks
  };

  // The resources of one kind in which one field goes from one value to another.
  struct Change {
    std::string kind;
    // A field of the status, as in `JournalEntry::Transition`, or "data".
    std::string field;
    // Empty if the field is absent. Both are empty for "data". For a number or a message, they are
    // the values of the first example.
    std::string from;
    std::string to;
    std::uint64_t resources = 0;
    std::vector<Name> examples;  // the first few
    // True for a state, for the data, and for a condition's status, a health or a number that had
    // a value before. False for a field that is new, and for a reason, a message or a note.
    bool is_significant = false;
  };

  // An acknowledged event that a rebuild, or a revised built-in kind, no longer applies.
  struct RefusedEvent {
    Sequence sequence{};
    Name name;
    std::string event;
    std::string why;
  };

  // Why the journal would not open. If this is set, the other fields are empty.
  std::string refusal;
  std::vector<Kind> kinds;
  std::uint64_t changed_resources = 0;
  std::vector<Change> changes;
  std::uint64_t refused_event_count = 0;
  std::vector<RefusedEvent> refused_events;  // a rebuild lists only its first 100
  // Sentences that say what could not be checked.
  std::vector<std::string> remarks;

  // Whether the journal opens, no change is significant, and every acknowledged event keeps its
  // effect. The command `preview` exits 0 if so.
  [[nodiscard]] bool keeps_state() const;
};

}  // namespace recount
