#include "engine/kinds/release/machine/history.hpp"

#include <algorithm>

namespace recount::release {

const Update* last_completed(const History& history) {
  const auto found = std::ranges::find_if(history, &Update::is_completed);
  return found != history.end() ? &*found : nullptr;
}

Mode mode_from_history(const History& history) {
  if (last_completed(history) == nullptr) return Mode::initializing;
  return history.front().is_completed ? Mode::reconciling : Mode::updating;
}

bool has_just_started(const History& history, std::optional<Time> now) {
  const Update& head = history.front();
  return !head.is_completed && head.started && now &&
         later_by(*head.started, std::chrono::minutes(1)) >= *now;
}

void push_history_entry(History& history, Update entry) {
  constexpr std::size_t max_entries = 100;
  if (!history.empty() && !history.front().ended) history.front().ended = entry.started;
  history.insert(history.begin(), std::move(entry));
  // Never drop the only Completed entry, or the cluster would look as if it had never been
  // installed.
  while (history.size() > max_entries)
    history.erase(history.end() - (last_completed(history) == &history.back() ? 2 : 1));
}

}  // namespace recount::release
