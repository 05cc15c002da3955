#include "engine/cli/render/hide_messages.hpp"

#include <algorithm>
#include <string>
#include <utility>
#include <variant>

#include "engine/capture/redaction/credentials.hpp"

namespace recount::cli {
namespace {

using core::Aspect;

void hide_text(std::string& text) { text = capture::without_credentials(text); }

void hide_text(std::vector<std::string>& texts) {
  for (std::string& text : texts) hide_text(text);
}

template <class... Types>
void hide_text(std::variant<Types...>& value) {
  if (auto* text = std::get_if<std::string>(&value)) hide_text(*text);
}

bool is_free_text(Aspect aspect) {
  return aspect == Aspect::health_reason || aspect == Aspect::health_message ||
         aspect == Aspect::note || aspect == Aspect::condition_reason ||
         aspect == Aspect::condition_message;
}

void hide_in_status(Status& status) {
  hide_text(status.reason);
  hide_text(status.message);
  hide_text(status.notes);
  for (Condition& condition : status.conditions) {
    hide_text(condition.reason);
    hide_text(condition.message);
  }
}

void hide_in_detail(std::optional<incident::Detail>& detail) {
  if (!detail) return;
  for (incident::Detail::Fact& fact : detail->facts)
    std::visit([](auto& value) { hide_text(value); }, fact.value);
  for (incident::Detail::Table& table : detail->tables) {
    for (incident::Detail::Strings& row : table.rows) hide_text(row);
  }
  hide_text(detail->remarks);
}

void hide_in_evidence(std::vector<incident::Citation>& evidence) {
  for (incident::Citation& citation : evidence) hide_text(citation.about);
}

void hide_in_finding(incident::Finding& finding) {
  hide_text(finding.reported);
  hide_text(finding.derived);
  hide_text(finding.explanation);
}

void hide_in_step(incident::ResourceHistory::Step& step) {
  for (auto& [key, value] : std::exchange(step.values, {})) {
    incident::ResourceHistory::Field field = key;
    if (field.aspect == Aspect::note) hide_text(field.name);
    if (is_free_text(field.aspect)) hide_text(value);
    // If two notes now read the same, the one that is set wins over the one that is removed.
    core::Value& kept = step.values[field];
    kept = std::max(kept, value);
  }
}

}  // namespace

void hide_messages(incident::StatusAnswer& answer) {
  for (auto* resources : {&answer.resources, &answer.descendants}) {
    for (incident::ResourceStatus& resource : *resources) {
      hide_in_status(resource.derived);
      if (resource.reported) hide_in_status(*resource.reported);
      hide_in_detail(resource.detail);
    }
  }
}

void hide_messages(incident::WhyAnswer& answer) {
  hide_text(answer.notes);
  for (auto* causes : {&answer.causes, &answer.under_way, &answer.leftovers}) {
    for (incident::Cause& cause : *causes) {
      hide_text(cause.reason);
      hide_text(cause.message);
      hide_text(cause.symptom);
      hide_text(cause.remarks);
      for (incident::CauseEvent& event : cause.events) hide_text(event.text);
      hide_in_evidence(cause.evidence);
    }
  }
}

void hide_messages(incident::AuditAnswer& answer) {
  for (incident::Finding& finding : answer.findings) {
    hide_in_finding(finding);
    for (incident::Finding& other : finding.also_wrong) hide_in_finding(other);
    hide_in_evidence(finding.evidence);
  }
}

void hide_messages(incident::ReportAnswer& answer) {
  for (incident::WhyAnswer& episode : answer.episodes) hide_messages(episode);
  hide_messages(answer.audit);
  for (incident::ReportAnswer::Row& row : answer.rows) {
    hide_in_detail(row.detail);
    for (incident::ResourceHistory::Step& step : row.history.steps) hide_in_step(step);
  }
}

void hide_messages(incident::TimelineEntry& entry) {
  for (incident::Change& change : entry.changes) {
    if (!is_free_text(change.aspect)) continue;
    hide_text(change.from);
    hide_text(change.to);
  }
  for (core::Field& field : entry.fields) {
    if (field.name != "parents") hide_text(field.text);
  }
}

void hide_messages(core::ReplayReport& report) {
  for (core::ReplayDifference& difference : report.differences) {
    hide_text(difference.recorded);
    hide_text(difference.replayed);
  }
}

void hide_numbers(incident::TimelineEntry& entry, const std::vector<std::string_view>& names) {
  for (core::Field& field : entry.fields) {
    std::string& text = field.text;
    for (const std::string_view name : names) {
      if (field.name == name) text = capture::hidden_marker;
      const std::string prefix = std::string(name) + '=';
      for (auto at = text.find(prefix); at != std::string::npos; at = text.find(prefix, at)) {
        at += prefix.size();
        const std::size_t end = std::min(text.find_first_not_of("0123456789", at), text.size());
        if (end > at) text.replace(at, end - at, capture::hidden_marker);
      }
    }
  }
}

}  // namespace recount::cli
