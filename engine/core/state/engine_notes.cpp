#include "engine/core/state/engine_notes.hpp"

namespace recount::core {
namespace {

void append_note(std::string& all, EngineNote note) {
  if (!all.empty()) all += '\0';
  if (note.type != NoteType::until_event) all += static_cast<char>(note.type);
  all += note.text;
}

}  // namespace

void add_engine_note(detail::Instance& instance, StringPool& strings, EngineNote note) {
  std::string all(strings[instance.engine_notes]);
  std::string added;
  append_note(added, note);
  if (all.find(added) != std::string::npos) return;
  append_note(all, note);
  instance.engine_notes = strings.intern(all);
}

void erase_engine_notes(detail::Instance& instance, StringPool& strings,
                        const std::function<bool(const EngineNote&)>& is_unwanted) {
  std::string kept;
  for_each_engine_note(instance, strings, [&](const EngineNote& note) {
    if (!is_unwanted(note)) append_note(kept, note);
  });
  instance.engine_notes = strings.intern(kept, instance.engine_notes);
}

std::string_view find_engine_note(const Resource& resource, const StringPool& strings,
                                  NoteType type) {
  std::string_view found;
  if (resource.instance == nullptr) return found;
  for_each_engine_note(*resource.instance, strings, [&](const EngineNote& note) {
    if (note.type == type && found.empty()) found = note.text;
  });
  return found;
}

detail::Timer* timer_of_note(const Resource& resource, std::string_view note) {
  for (std::size_t index = 0; index < resource.machine->timers.size(); ++index) {
    if (note.starts_with(dropped_timer_prefix(resource.machine->timers[index])))
      return &resource.instance->timers()[index];
  }
  return nullptr;
}

}  // namespace recount::core
