#pragma once

// The notes that the engine adds to a resource's status. `Instance::engine_notes` holds them all in
// one string, separated by NUL characters.

#include <ranges>
#include <string>
#include <string_view>

#include "engine/core/state/state_store.hpp"

namespace recount::core {

// Says what ends a note. A note other than `until_event` is stored after a byte with this number.
enum class NoteType : std::uint8_t {
  until_event,
  terminating,         // It lasts until the resource is removed.
  timer_failure,       // It lasts until the timer is started again or cancelled.
  reconciler_failure,  // It lasts until the next note record.
};

struct EngineNote {
  NoteType type{};
  std::string_view text;
};

// The texts are valid until the pool is swept.
void for_each_engine_note(const detail::Instance& instance, const StringPool& strings, auto visit) {
  for (const auto part : strings[instance.engine_notes] | std::views::split('\0')) {
    const std::string_view stored(part.begin(), part.end());
    const auto first = static_cast<std::uint8_t>(stored.empty() ? 0 : stored.front());
    const bool has_type =
        first > 0 && first <= static_cast<std::uint8_t>(NoteType::reconciler_failure);
    visit(has_type ? EngineNote{NoteType{first}, stored.substr(1)} : EngineNote{.text = stored});
  }
}

// Does nothing if the instance has the note. The status shows it from the next update on.
void add_engine_note(detail::Instance& instance, StringPool& strings, EngineNote note);
void erase_engine_notes(detail::Instance& instance, StringPool& strings,
                        const std::function<bool(const EngineNote&)>& is_unwanted);
// Returns the text of the first note of that type, or an empty text.
[[nodiscard]] std::string_view find_engine_note(const Resource& resource, const StringPool& strings,
                                                NoteType type);

// Call it when the instance has taken an event.
inline void end_event_notes(detail::Instance& instance, StringPool& strings) {
  if (instance.engine_notes == StringId::empty) [[likely]]
    return;
  erase_engine_notes(instance, strings,
                     [](const EngineNote& note) { return note.type == NoteType::until_event; });
}

[[nodiscard]] inline bool is_terminating(const Resource& resource, const StringPool& strings) {
  return !find_engine_note(resource, strings, NoteType::terminating).empty();
}

// The start of the note on a timer that has been dropped. Notes are stored, so it must not change.
[[nodiscard]] inline std::string dropped_timer_prefix(std::string_view timer) {
  return std::string(timer_note_prefix).append(timer).append(" was dropped: ");
}
// Returns the timer that the note says has been dropped, or null if the machine has no such timer.
[[nodiscard]] detail::Timer* timer_of_note(const Resource& resource, std::string_view note);

}  // namespace recount::core
