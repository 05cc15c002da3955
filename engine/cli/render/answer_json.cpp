#include "engine/cli/render/answer_json.hpp"

#include "engine/cli/render/citations.hpp"
#include "engine/cli/render/why_view.hpp"

namespace recount::cli {
namespace {

using incident::Cause;
using incident::ResourceId;

JsonValue json_of_identities(const std::vector<ResourceId>& identities) {
  JsonValue all = JsonValue::array();
  for (const auto& [name, uid] : identities) add_identity(all.emplace_back(), name, uid);
  return all;
}

JsonValue json_of_causes(const std::vector<Cause>& causes) {
  JsonValue all = JsonValue::array();
  for (const Cause& cause : causes) {
    JsonValue& json = all.emplace_back();
    add_identity(json, cause.subject.name, cause.subject.uid);
    json["reason"] = cause.reason;
    json["message"] = cause.message;
    json["since"] = json_of(cause.since);
    json["symptom"] = cause.symptom;
    json["path"] = json_of_identities(cause.path);
    json["evidence"] = json_of(cause.evidence);
    json["alike"] = json_of_identities(cause.alike);
    json["victims"] = json_of_identities(cause.victims);
    json["mayBeVictim"] = cause.may_be_victim;
    json["edit"] = cause.edit ? json_of(*cause.edit) : JsonValue();
    json["exposedBy"] = cause.exposed_by ? json_of(*cause.exposed_by) : JsonValue();
    json["recentChanges"] = JsonValue::array();
    for (const incident::Edit& edit : cause.recent_changes)
      json["recentChanges"].push_back(json_of(edit));
    json["remarks"] = cause.remarks;
    json["events"] = JsonValue::array();
    for (const incident::CauseEvent& event : cause.events) json["events"].push_back(event.text);
    json["sinceEstimated"] = cause.since && cause.is_since_estimated;
    json["impact"] = name_of(cause.impact);
    json["impactDetail"] = cause.impact_text;
    json["next"] = shell_command(cause.next);
  }
  return all;
}

void add_disagreement(JsonValue& json, const incident::Finding& finding) {
  json["verdict"] = name_of(finding.verdict);
  json["field"] = finding.field;
  json["reported"] = json_of(finding.reported);
  json["derived"] = json_of(finding.derived);
  json["since"] = json_of(finding.since);
  json["until"] = json_of(finding.until);
  json["open"] = finding.is_open;
  json["explanation"] = finding.explanation;
}

}  // namespace

JsonValue json_of(const incident::Edit& edit) {
  JsonValue json;
  add_identity(json, edit.name, "");
  json.erase("uid");
  json["time"] = json_of(edit.stamp.known());
  json["by"] = edit.author.empty() ? JsonValue() : JsonValue(edit.author);
  json["summary"] = edit.summary;
  json["fields"] = JsonValue::array();
  for (const incident::FieldChange& field : edit.fields) json["fields"].push_back(json_of(field));
  json["evidence"] = json_of(edit.evidence);
  return json;
}

JsonValue json_of(const incident::WhyAnswer& answer) {
  return {{"at", json_of(answer.moment.time)},
          {"estimated", answer.is_estimated},
          {"examined", answer.examined},
          {"unknown", answer.unknown},
          {"causes", json_of_causes(answer.causes)},
          {"underWay", json_of_causes(answer.under_way)},
          {"leftovers", json_of_causes(answer.leftovers)},
          {"notes", answer.notes},
          {"limits", answer.limits},
          {"unread", answer.unread},
          {"skippedInput", answer.has_skipped_input}};
}

JsonValue json_of(const incident::AuditAnswer& answer) {
  JsonValue findings = JsonValue::array();
  for (const incident::Finding& finding : answer.findings) {
    JsonValue& json = findings.emplace_back();
    add_identity(json, finding.name, finding.uid);
    add_disagreement(json, finding);
    json["evidence"] = json_of(finding.evidence);
    json["alsoWrong"] = JsonValue::array();
    for (const incident::Finding& other : finding.also_wrong)
      add_disagreement(json["alsoWrong"].emplace_back(), other);
  }
  JsonValue not_compared = JsonValue::object();
  for (const auto& [reason, names] : answer.not_compared) not_compared[reason] = names.size();
  return {{"compared", answer.compared},
          {"findings", std::move(findings)},
          {"notCompared", std::move(not_compared)},
          {"unread", answer.unread}};
}

JsonValue json_of(const incident::Detail& detail) {
  JsonValue json = JsonValue::object();
  for (const incident::Detail::Fact& fact : detail.facts)
    std::visit([&](const auto& value) { json[fact.key] = value; }, fact.value);
  for (const auto& [key, columns, rows] : detail.tables) {
    json[key] = JsonValue::array();
    for (const incident::Detail::Strings& row : rows) {
      JsonValue& entry = json[key].emplace_back();
      for (std::size_t column = 0; column < columns.size(); ++column)
        entry[columns[column]] = row[column];
    }
  }
  json["remarks"] = detail.remarks;
  return json;
}

}  // namespace recount::cli
