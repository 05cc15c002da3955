#pragma once

// The description of one kind: its names, its health and its relations. docs/adding-a-kind.md
// explains each part, in the YAML form that a spec is read from.

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "engine/incident/specs/field_check.hpp"
#include "engine/incident/specs/field_pattern.hpp"
#include "engine/incident/specs/meaning.hpp"
#include "engine/incident/specs/observed_health.hpp"

namespace recount::incident {

struct HealthRule {
  struct WantedCondition {
    std::string type;
    Truth status{};
  };

  FieldPattern for_each;
  std::vector<FieldTest> when;
  // If there are any, the object must have one of them, which gives the default reason, message and
  // time.
  std::vector<WantedCondition> conditions;

  Health health{};
  FieldText reason;
  FieldText message;
  std::optional<FieldPattern> since;
  std::optional<Duration> grace_period;
  bool is_paused = false;
};

// The fields that name other objects, and the defaults for what those fields leave out.
struct ReferenceRule {
  // Each field holds a name, or an object with a name and perhaps a kind, group and namespace.
  std::vector<FieldPattern> fields;
  std::optional<FieldText> group;
  FieldText kind;
  FieldText space;
  // If there are any, a field's text consists of these parts, with `separator` between them.
  std::vector<std::string> parts;
  char separator = 0;
};

// A relation finds its targets by `target.fields`, by `selector` or by `labels`.
struct Relation {
  Meaning meaning{};
  FieldPattern for_each;
  std::vector<FieldTest> when;
  // If set, the fields of `target` are read from the object that this names, not from the source.
  std::optional<ReferenceRule> through;
  ReferenceRule target;
  std::optional<FieldPattern> selector;
  std::vector<std::pair<std::string, FieldText>> labels;
  bool is_optional = false;
};

struct KindSpec {
  std::string group;
  std::string kind;
  std::string plural;
  std::vector<std::string> short_names;
  std::optional<bool> is_namespaced;
  bool is_collected = true;  // whether live mode and the recorder read the kind by default
  std::vector<HealthRule> health;
  std::vector<Relation> relations;
  std::optional<FieldPattern> pod_template;
  std::string place;  // the file and line of the description
};

inline constexpr const char* hidden_value_reason = "HiddenValue";

// The verdict of the first health rule that applies, or nothing if none does. The health is Unknown
// if a rule that might apply cannot be evaluated, for example because a value is hidden.
[[nodiscard]] std::optional<ObservedHealth> health_by_spec(const KindSpec& spec,
                                                           capture::Json object);

}  // namespace recount::incident
