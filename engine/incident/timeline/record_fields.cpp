#include "engine/incident/timeline/record_fields.hpp"

#include <algorithm>
#include <iterator>

#include <fmt/core.h>

#include <recount/detail/codec.hpp>
#include <recount/detail/schema_writer.hpp>

#include "engine/core/model/annotations.hpp"
#include "engine/core/model/ruleset.hpp"

namespace recount::incident {
namespace {

using core::Field;

std::vector<Field> event_fields(core::CatalogId catalog_id, std::string_view payload,
                                const core::HistoryReader& reader) {
  const core::Catalog::Entry& event = reader.event_type(catalog_id);
  return core::decode_fields(payload, event.schema);
}

Field parents_field(const std::vector<core::Link>& links, const core::HistoryReader& reader) {
  std::string text;
  for (const core::Link& link : links) {
    const auto parent = reader.find_including_removed(link.parent);
    if (!text.empty()) text += ", ";
    if (link.parent == Incarnation::none || parent) {
      text += to_string(parent ? parent->name() : link.name);
    } else {
      text += fmt::format("@{}", number(link.parent));
    }
    if (link.is_to_owner()) text += " (its owner)";
  }
  return {"parents", '[' + text + ']'};
}

std::vector<Field> creation_fields(const core::Creation& creation,
                                   const core::HistoryReader& reader) {
  std::vector<Field> fields{{"origin", std::string(name_of(creation.origin))}};
  if (!creation.links.empty()) fields.push_back(parents_field(creation.links, reader));
  if (creation.first) {
    std::ranges::move(event_fields(creation.first->catalog_id, creation.first->payload, reader),
                      std::back_inserter(fields));
  }
  return fields;
}

std::vector<Field> reported_fields(const std::optional<Status>& reported) {
  std::vector<Field> fields;
  if (!reported) return fields;
  if (reported->generation)
    fields.emplace_back("observedGeneration", std::to_string(*reported->generation));
  for (const auto& [name, value] : reported->counts)
    fields.emplace_back(name, std::to_string(value));
  for (const Condition& condition : reported->conditions) {
    fields.emplace_back(condition.type, std::string(name_of(condition.status)));
  }
  return fields;
}

std::vector<Field> ruleset_fields(const core::Ruleset& ruleset) {
  std::vector<Field> fields;
  for (const core::Ruleset::Machine& machine : ruleset.machines) {
    Field& field = fields.emplace_back(machine.name, std::to_string(machine.revision));
    for (const std::string& profile : machine.profiles) field.text += '+' + profile;
  }
  return fields;
}

std::vector<Field> downtime_fields(const core::Record& record) {
  const std::optional<Time> until = core::Annotations::decode_down_until(record.annotations);
  if (!until) return {};
  return {{"downUntil", format_time(*until)}};
}

}  // namespace

std::string record_title(const core::Record& record, const core::HistoryReader& reader) {
  if (record.type == RecordType::event) return reader.event_type(record.catalog_id).name;
  const auto created = record.type == RecordType::create
                           ? reader.find_including_removed(record.sequence)
                           : std::nullopt;
  return created && created->origin() == Origin::found ? "first seen"
                                                       : std::string(name_of(record.type));
}

std::vector<Field> record_fields(const core::Record& record, const core::HistoryReader& reader) {
  switch (record.type) {
    case RecordType::create: return creation_fields(decode<core::Creation>(record.payload), reader);
    case RecordType::event: return event_fields(record.catalog_id, record.payload, reader);
    case RecordType::link:
      return {parents_field(decode<std::vector<core::Link>>(record.payload), reader)};
    case RecordType::reported:
      return reported_fields(decode<std::optional<Status>>(record.payload));
    case RecordType::coverage:
      return core::decode_fields(record.payload, detail::schema_of<core::Coverage>());
    case RecordType::ruleset:
      return ruleset_fields(core::RulesetRecord::decode(record.payload).ruleset);
    case RecordType::key: return core::HistoryReader::idempotency_fields(record);
    case RecordType::note:
      return {{"failure", record.payload.empty() ? "none" : std::string(record.payload)}};
    case RecordType::forget:
      return {
          {"resources", std::to_string(decode<std::vector<Incarnation>>(record.payload).size())}};
    case RecordType::tick: return downtime_fields(record);
    default: return {};
  }
}

}  // namespace recount::incident
