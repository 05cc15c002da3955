#include "engine/cli/page/page_data.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <ranges>

#include "engine/cli/render/answer_json.hpp"
#include "engine/cli/render/description.hpp"
#include "engine/cli/render/text.hpp"
#include "engine/kinds/built_in.hpp"

namespace recount::cli {
namespace {

using core::Aspect;
using incident::ReportAnswer;
using incident::ResourceHistory;

// The names that the page's scripts use, in the order of core::Aspect.
constexpr std::array aspect_names{"state",      "health",  "healthReason", "healthMessage",
                                  "generation", "desired", "count",        "note",
                                  "condition",  "reason",  "message",      "conditionGeneration",
                                  "since"};

// Gives each distinct value an index, so that the page stores a repeated value only once.
template <class Value>
class InternTable {
 public:
  std::size_t operator()(const Value& value) {
    const auto [entry, is_new] = indexes_.try_emplace(value, values_.size());
    if (is_new) values_.push_back(value);
    return entry->second;
  }
  [[nodiscard]] const std::vector<Value>& values() const { return values_; }

 private:
  std::map<Value, std::size_t> indexes_;
  std::vector<Value> values_;
};

// Cuts `object[list]` down to `limit` elements, and stores the original size in the member
// `<list>Count`.
void truncate_list(JsonValue& object, const std::string& list, std::size_t limit) {
  const std::size_t size = object[list].size();
  if (size > limit) object[list].get_ref<JsonValue::array_t&>().resize(limit);
  object[list + "Count"] = size;
}

JsonValue json_of_episode(const incident::WhyAnswer& episode) {
  constexpr std::size_t limit = 30;
  JsonValue json = json_of(episode);
  for (const char* list : {"causes", "underWay", "leftovers"}) {
    truncate_list(json, list, limit);
    for (JsonValue& cause : json[list]) {
      cause["shortMessage"] = abbreviate(cause["message"].get<std::string>());
      truncate_list(cause, "alike", limit);
      truncate_list(cause, "victims", limit);
    }
  }
  return json;
}

// Builds the page's data from one answer, and owns the tables that the steps refer to by index.
class PageDataBuilder {
 public:
  explicit PageDataBuilder(const ReportAnswer& answer) : answer_(&answer) {}

  JsonValue build(const PageHeader& header, const Rules& rules) {
    constexpr std::size_t max_findings = 500;
    JsonValue data{{"sources", header.sources},        {"target", header.target},
                   {"namespace", header.space},        {"profiles", header.profiles},
                   {"start", json_of(answer_->start)}, {"end", json_of(answer_->end)},
                   {"audit", json_of(answer_->audit)}, {"warnings", header.warnings}};
    data["gapWarnings"] = answer_->gaps.warnings();
    truncate_list(data["audit"], "findings", max_findings);
    data["episodes"] = map_to_array(answer_->episodes, json_of_episode);
    data["gaps"] = map_to_array(answer_->gaps.all(), [](const incident::CaptureGaps::Entry& entry) {
      return JsonValue{{"group", entry.kind.group},
                       {"kind", entry.kind.kind},
                       {"since", json_of(entry.gap.since.known())},
                       {"until", json_of(entry.gap.until.value_or(Stamp()).known())}};
    });
    data["resources"] =
        map_to_array(answer_->rows, [this](const auto& row) { return json_of_row(row); });
    data["machines"] = map_to_array(machines_.values(), [&](const std::string& name) {
      // The states that the page shows for the generic machine are the names of healths.
      const Definition* machine = kinds::derives_status(name) ? rules.find(name) : nullptr;
      const auto regions = machine != nullptr ? MachineDescription(*machine).regions
                                              : std::vector<MachineDescription::Region>();
      return JsonValue{{"name", name},
                       {"regions", map_to_array(regions, &MachineDescription::Region::states)}};
    });
    data["fields"] = map_to_array(fields_.values(), [](const ResourceHistory::Field& field) {
      return JsonValue{{"view", name_of(field.view)},
                       {"aspect", aspect_names.at(static_cast<std::size_t>(field.aspect))},
                       {"region", field.region},
                       {"name", field.name}};
    });
    data["values"] =
        map_to_array(values_.values(), [](const core::Value& value) { return json_of(value); });
    return data;
  }

 private:
  static JsonValue map_to_array(const auto& items, const auto& convert) {
    JsonValue all = JsonValue::array();
    for (const auto& item : items) all.push_back(JsonValue(std::invoke(convert, item)));
    return all;
  }

  // Returns the time as nanoseconds since the start of the report.
  [[nodiscard]] std::int64_t offset_of(Stamp stamp) const {
    const Time start = answer_->start.value_or(Time::max());
    return stamp.time > start ? (stamp.time - start).count() : 0;
  }

  // A step is a flat array: time, timing, sequence, cause, file, line and user, followed by pairs
  // of a field and its value. Fields and strings are given by their indexes. `historyOf` in
  // model.js decodes the array.
  JsonValue json_of_step(const ResourceHistory::Step& step, bool derives) {
    JsonValue json{offset_of(step.stamp),       static_cast<int>(step.stamp.timing),
                   number(step.sequence),       values_(step.cause),
                   values_(step.evidence.file), step.evidence.line,
                   values_(step.evidence.about)};
    for (const auto& [field, value] : step.values) {
      if (!derives && field.view == core::View::derived && field.aspect >= Aspect::condition)
        continue;
      json.push_back(fields_(field));
      json.push_back(values_(value));
    }
    return json;
  }

  JsonValue json_of_row(const ReportAnswer::Row& row) {
    constexpr std::size_t max_edits = 200;
    constexpr std::size_t max_clues = 40;
    const ResourceHistory& history = row.history;
    JsonValue json;
    add_identity(json, row.identity.name, row.identity.uid);
    json["machine"] = machines_(history.machine);
    if (row.parent) json["parent"] = *row.parent;
    if (!row.tier.empty()) json["tier"] = row.tier;
    if (row.children_left_out > 0) json["childrenLeftOut"] = row.children_left_out;
    if (history.is_truncated) json["isShortened"] = true;
    if (history.origin == Origin::found) json["isOlderThanCapture"] = true;
    if (history.removed) json["removed"] = offset_of(*history.removed);
    if (row.detail) json["detail"] = json_of(*row.detail);
    const bool derives = kinds::derives_status(history.machine);
    json["steps"] = map_to_array(history.steps, [&](const ResourceHistory::Step& step) {
      return json_of_step(step, derives);
    });
    json["edits"] = map_to_array(history.edits | std::views::reverse | std::views::take(max_edits),
                                 [](const incident::Edit& edit) { return json_of(edit); });
    json["clues"] =
        map_to_array(row.clues | std::views::reverse | std::views::take(max_clues),
                     [this](const incident::Clue& clue) {
                       return JsonValue{format_time(clue.time), values_(clue.what),
                                        values_(clue.evidence.file), clue.evidence.line};
                     });
    return json;
  }

  const ReportAnswer* answer_;
  InternTable<std::string> machines_;
  InternTable<ResourceHistory::Field> fields_;
  InternTable<core::Value> values_;
};

}  // namespace

JsonValue page_data(const ReportAnswer& answer, const PageHeader& header, const Rules& rules) {
  return PageDataBuilder(answer).build(header, rules);
}

}  // namespace recount::cli
