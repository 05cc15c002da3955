#include "engine/incident/why/host_diagnosis.hpp"

#include <algorithm>
#include <chrono>
#include <optional>

#include <fmt/core.h>

#include "engine/core/model/annotations.hpp"

namespace recount::incident {
namespace {

// One record in the history of a resource.
struct HostRecord {
  Sequence sequence{};
  Time time{};
  std::string title;   // the event's name, or the record's type
  std::string author;  // such as "alice, in the trace 4bf9"; empty if the record does not say

  [[nodiscard]] std::string describe() const {
    return fmt::format("{} by {} (record {}, at {})", title, author, number(sequence),
                       format_time(std::chrono::floor<std::chrono::seconds>(time)));
  }
};

// Returns the resource's last record for which `is_wanted(record, transitions, strings)` holds.
std::optional<HostRecord> last_record_of(const ResourceView& resource, auto is_wanted) {
  const core::HistoryReader& reader = resource.cluster().reader();
  std::optional<HostRecord> last;
  const auto visit = [&](const core::Record& record, std::span<const core::Transition> transitions,
                         const core::StringPool& strings) {
    if (!is_wanted(record, transitions, strings)) return;
    const core::Attribution by = core::Annotations::decode(record.annotations).by;
    last = {record.sequence, record.stamp.time,
            record.type == RecordType::event ? reader.event_type(record.catalog_id).name
                                             : std::string(name_of(record.type)),
            std::string(by.actor)};
    if (!by.trace.empty())
      last->author =
          fmt::format("{}, in the trace {}", by.actor.empty() ? "somebody" : by.actor, by.trace);
  };
  core::HistoryReader::for_each_record_of(reader.journal(), resource.incarnation(),
                                          reader.position(), visit);
  return last;
}

// The note's text may have changed since, so this looks for the last time that there was none.
std::optional<Time> time_of_note(const ResourceView& resource, std::string_view prefix) {
  int notes = 0;
  const std::optional<HostRecord> first = last_record_of(
      resource, [&](const core::Record& /*record*/, auto transitions, const auto& strings) {
        const bool had_none = notes == 0;
        for (const core::Transition& transition : transitions) {
          if (transition.field.aspect == core::Aspect::note &&
              strings[transition.field.name].starts_with(prefix))
            notes = std::max(0, notes + (transition.to == core::absent ? -1 : 1));
        }
        return had_none && notes > 0;
      });
  return first ? std::optional(first->time) : std::nullopt;
}

// The resource's other problems are what one would expect while its code fails.
void add_fault_in_code(Problem problem, Diagnosis& diagnosis) {
  problem.is_root_cause = true;
  std::erase_if(diagnosis.problems, [&](const Problem& other) {
    if (other.reason == problem.reason) return other.message == problem.message;
    if (other.rank < Rank::symptom) return false;
    problem.remarks.push_back(fmt::format("Meanwhile its status says {}{}{}.", other.reason,
                                          other.message.empty() ? "" : ": ", other.message));
    return true;
  });
  diagnosis.problems.insert(diagnosis.problems.begin(), std::move(problem));
}

void date_termination(const ResourceView& resource, const Status& status, Diagnosis& diagnosis) {
  const auto problem = std::ranges::find(diagnosis.problems, "Terminating", &Problem::reason);
  if (problem == diagnosis.problems.end()) return;
  const std::optional<HostRecord> marked =
      last_record_of(resource, [](const core::Record& record, const auto&... /*unused*/) {
        return record.type == RecordType::terminate;
      });
  if (!marked) return;
  problem->since = marked->time;
  problem->message = status.message;
}

// Returns nothing unless a timer caused the resource's last change of state.
std::optional<std::string> describe_entry_by_timer(const ResourceView& resource) {
  std::optional<std::string> entry;
  const std::optional<HostRecord> last = last_record_of(
      resource, [&](const core::Record& /*record*/, auto transitions, const auto& strings) {
        bool changes_state = false;
        for (const core::Transition& transition : transitions) {
          if (transition.field.aspect != core::Aspect::state || transition.to == core::absent)
            continue;
          changes_state = true;
          entry.reset();
          if (const core::StringId timer = transition.subject.cause.timer;
              timer != core::StringId())
            entry = fmt::format("The timer {} put it in the state {}", strings[timer],
                                strings[static_cast<core::StringId>(transition.to)]);
        }
        return changes_state;
      });
  if (!last || !entry) return std::nullopt;
  return fmt::format("{} (record {}).", *entry, number(last->sequence));
}

}  // namespace

void add_host_problems(const ResourceView& resource, Diagnosis& diagnosis) {
  const Status status = resource.derived();
  if (status.health == Health::terminating) date_termination(resource, status, diagnosis);
  for (const std::string& note : status.notes) {
    // A failed timer does not hold up a removal.
    if (note.starts_with(core::timer_note_prefix) && status.health != Health::terminating) {
      add_fault_in_code({.reason = "TimerFailed",
                         .message = note.substr(note.find("the timer")),
                         .since = time_of_note(resource, note)},
                        diagnosis);
    } else if (note.starts_with(core::reconciler_note_prefix)) {
      add_fault_in_code({.reason = "ReconcilerFailing",
                         .message = note,
                         .since = time_of_note(resource, core::reconciler_note_prefix)},
                        diagnosis);
    }
  }
}

std::vector<std::string> describe_last_actors(const CausePath& path) {
  std::optional<HostRecord> spec_change;
  std::string changed;
  for (const DiagnosedResource* step : path.steps) {
    const Incarnation incarnation = step->resource.incarnation();
    const std::optional<HostRecord> own = last_record_of(
        step->resource, [&](const core::Record& record, auto transitions, const auto& /*strings*/) {
          return record.target() == incarnation &&
                 std::ranges::any_of(transitions, [](const core::Transition& transition) {
                   return transition.field.aspect == core::Aspect::generation;
                 });
        });
    if (!own || (spec_change && spec_change->sequence > own->sequence)) continue;
    spec_change = own;
    changed = kind_and_name(step->resource.name());
  }
  const ResourceView& subject = path.steps.back()->resource;
  const std::optional<HostRecord> last =
      last_record_of(subject, [&](const core::Record& record, const auto&... /*unused*/) {
        return record.target() == subject.incarnation() && record.type != RecordType::note;
      });
  std::vector<std::string> sentences;
  if (spec_change && !spec_change->author.empty()) {
    sentences.push_back(
        fmt::format("The last change of spec was to {}: {}.", changed, spec_change->describe()));
  }
  if (last && !last->author.empty() && (!spec_change || spec_change->sequence != last->sequence)) {
    sentences.push_back(fmt::format("The last call to {} was {}.", kind_and_name(subject.name()),
                                    last->describe()));
  }
  if (std::optional<std::string> entry = describe_entry_by_timer(subject))
    sentences.push_back(std::move(*entry));
  return sentences;
}

}  // namespace recount::incident
