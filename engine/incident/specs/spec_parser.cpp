#include "engine/incident/specs/spec_parser.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <iterator>
#include <ranges>

#include <fmt/format.h>

#include "engine/capture/kube/object.hpp"
#include "engine/incident/specs/yaml_node.hpp"
#include "engine/incident/text/duration.hpp"

namespace recount::incident {
namespace {

// Reads a FieldPattern or a FieldText.
template <class Pattern>
Pattern parse_pattern(const YamlNode& node) {
  try {
    return Pattern(node.text());
  } catch (const PatternError& error) {
    node.fail(error.what());
  }
}

// Sets `target` if the mapping has the key.
void read_key(const YamlNode& mapping, std::string_view key, auto& target, auto parse) {
  if (const std::optional<YamlNode> value = mapping.find(key)) target = parse(*value);
}

// Appends to `target` for each item under the key, if the mapping has the key.
void read_list(const YamlNode& mapping, std::string_view key, auto& target, auto parse) {
  if (const std::optional<YamlNode> value = mapping.find(key))
    std::ranges::transform(value->items(), std::back_inserter(target), parse);
}

// Returns the position of the node's text among the choices.
std::size_t parse_choice(const YamlNode& node, const auto& choices) {
  const std::string word = node.text();
  const auto found = std::ranges::find(choices, word);
  if (found == choices.end()) {
    node.fail(fmt::format(R"("{}" must be one of {}, not "{}")", node.key(),
                          fmt::join(choices, ", "), word));
  }
  return static_cast<std::size_t>(found - choices.begin());
}

template <class Enum>
Enum parse_enum(const YamlNode& node) {
  return static_cast<Enum>(parse_choice(node, names(Enum())));
}

bool parse_boolean(const YamlNode& node) { return node.boolean(); }

std::string parse_kind_name(const YamlNode& node) {
  std::string kind = node.text();
  const auto is_valid = [](unsigned char letter) { return std::isalnum(letter) != 0; };
  if (kind.empty() || kind[0] < 'A' || kind[0] > 'Z' || !std::ranges::all_of(kind, is_valid)) {
    node.fail(fmt::format(
        "\"{}\" is not a kind such as ConfigMap; an API group goes under the key \"group\"", kind));
  }
  return kind;
}

std::string parse_group_name(const YamlNode& node) {
  std::string group = node.text();
  if (group == "v1" ||
      group.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-") != std::string::npos) {
    node.fail(fmt::format(
        R"("{}" is not an API group such as example.com, without a version, or "" for the core group)",
        group));
  }
  return group == "core" ? "" : group;
}

std::string parse_resource_name(const YamlNode& node) {
  std::string name = node.text();
  if (name.empty() || name == "all" ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") != std::string::npos) {
    node.fail(fmt::format(
        R"("{}" cannot name a kind; use lower-case letters, digits and dashes, and not "all")",
        name));
  }
  return name;
}

Duration parse_grace_period(const YamlNode& node) {
  const std::optional<Duration> duration = parse_duration(node.text());
  if (!duration || *duration < Duration::zero())
    node.fail(fmt::format("\"{}\" is not a duration such as 30s, 10m or 1h", node.text()));
  return *duration;
}

FieldTest parse_word_test(FieldPattern field, FieldTest::Check check, const YamlNode& node) {
  FieldTest test{.field = std::move(field), .check = check};
  if (node.items().empty()) node.fail(fmt::format("\"{}\" has no value", node.key()));
  for (const YamlNode& item : node.items()) {
    if (item.is_null()) {
      test.lists_absence = true;
    } else {
      test.words.push_back(capture::lower_case(item.text()));
    }
  }
  return test;
}

// Reads what a test compares its field with: a whole number, or another field.
void parse_operand(const YamlNode& node, FieldTest& test) {
  const std::string text = node.text();
  const bool takes_number = node.key() == "lessThan" || node.key() == "greaterThan";
  if (takes_number && text.find_first_of("-0123456789") == 0) {
    const char* const end = std::to_address(text.end());
    const auto [stop, error] = std::from_chars(text.data(), end, test.number);
    if (error != std::errc() || stop != end)
      node.fail(fmt::format("\"{}\" is neither a whole number nor a field path", text));
  } else {
    test.other = parse_pattern<FieldPattern>(node);
  }
  if (test.field.has_wildcard() || (test.other && test.other->has_wildcard()))
    node.fail(fmt::format("{} compares single fields; use forEach in place of [*]", node.key()));
}

FieldTest parse_named_test(FieldPattern field, const YamlNode& node) {
  using Check = FieldTest::Check;
  const std::string& name = node.key();
  if (name == "not" || name == "contains")
    return parse_word_test(std::move(field), name == "not" ? Check::none_of : Check::contains,
                           node);
  FieldTest test{.field = std::move(field)};
  if (name == "present") {
    test.check = node.boolean() ? Check::present : Check::absent;
  } else {
    test.check = name == "lessThan"      ? Check::less_than
                 : name == "greaterThan" ? Check::greater_than
                 : name == "sameAs"      ? Check::same_as
                                         : Check::differs_from;
    parse_operand(node, test);
  }
  return test;
}

std::vector<FieldTest> parse_tests(const YamlNode& node) {
  std::vector<FieldTest> tests;
  for (const auto& [path, wanted] : node.members()) {
    const auto field = parse_pattern<FieldPattern>(path);
    if (!wanted.is_mapping()) {
      tests.push_back(parse_word_test(field, FieldTest::Check::one_of, wanted));
      continue;
    }
    wanted.allow_keys(
        {"not", "contains", "present", "lessThan", "greaterThan", "sameAs", "differsFrom"});
    if (wanted.members().empty()) wanted.fail(fmt::format("\"{}\" has no test", wanted.key()));
    for (const auto& [name, operand] : wanted.members())
      tests.push_back(parse_named_test(field, operand));
  }
  return tests;
}

HealthRule::WantedCondition parse_wanted_condition(const YamlNode& node) {
  const std::string text = node.text();
  for (const Truth status : {Truth::yes, Truth::no, Truth::unknown}) {
    const std::string ending = fmt::format("={}", name_of(status));
    if (!text.ends_with(ending)) continue;
    std::string type = text.substr(0, text.size() - ending.size());
    if (!type.empty() && type.find_first_of("!= ") == std::string::npos)
      return {std::move(type), status};
  }
  node.fail(fmt::format(
      "\"{}\" is not a condition such as Ready=True, Ready=False or Ready=Unknown", text));
}

HealthRule parse_health_rule(const YamlNode& node) {
  node.allow_keys(
      {"forEach", "when", "condition", "is", "reason", "message", "since", "grace", "paused"});
  HealthRule rule{.health = parse_enum<Health>(node.at("is"))};
  read_key(node, "forEach", rule.for_each, parse_pattern<FieldPattern>);
  read_key(node, "when", rule.when, parse_tests);
  read_list(node, "condition", rule.conditions, parse_wanted_condition);
  if (node.find("condition") && rule.conditions.empty())
    node.at("condition").fail("\"condition\" has no value");
  read_key(node, "reason", rule.reason, parse_pattern<FieldText>);
  read_key(node, "message", rule.message, parse_pattern<FieldText>);
  read_key(node, "since", rule.since, parse_pattern<FieldPattern>);
  read_key(node, "grace", rule.grace_period, parse_grace_period);
  read_key(node, "paused", rule.is_paused, parse_boolean);
  return rule;
}

std::vector<HealthRule> parse_health_rules(const YamlNode& node) {
  std::vector<HealthRule> rules;
  for (const YamlNode& item : node.items()) {
    if (!rules.empty() && rules.back().when.empty() && rules.back().conditions.empty() &&
        rules.back().for_each.text().empty())
      item.fail("this rule is never reached, because the rule before it always applies");
    rules.push_back(parse_health_rule(item));
  }
  return rules;
}

// Reads a format such as "namespace/name".
void parse_format(const YamlNode& node, ReferenceRule& rule) {
  constexpr auto known = std::to_array<std::string_view>({"name", "namespace", "kind", "group"});
  const std::string format = node.text();
  const std::size_t separator = format.find_first_not_of("abcdefghijklmnopqrstuvwxyz");
  if (separator != std::string::npos) rule.separator = format[separator];
  for (const auto part : format | std::views::split(rule.separator))
    rule.parts.emplace_back(part.begin(), part.end());
  const auto is_valid = [&](const std::string& part) {
    return std::ranges::count(known, part) > 0 && std::ranges::count(rule.parts, part) == 1;
  };
  if (!std::ranges::all_of(rule.parts, is_valid) || std::ranges::count(rule.parts, "name") == 0) {
    node.fail(fmt::format(
        "\"{}\" is not a format such as namespace/name; join name and any of namespace, kind and "
        "group with one separator",
        format));
  }
}

ReferenceRule parse_reference_rule(const YamlNode& node) {
  ReferenceRule rule;
  read_list(node, "field", rule.fields, parse_pattern<FieldPattern>);
  read_key(node, "kind", rule.kind, parse_pattern<FieldText>);
  if (node.find("kind") && (rule.kind.empty() || rule.kind.literal()))
    parse_kind_name(node.at("kind"));
  read_key(node, "group", rule.group, parse_pattern<FieldText>);
  if (rule.group && rule.group->literal())
    rule.group = FieldText(parse_group_name(node.at("group")));
  read_key(node, "namespace", rule.space, parse_pattern<FieldText>);
  if (const auto format = node.find("format")) parse_format(*format, rule);
  return rule;
}

ReferenceRule parse_through(const YamlNode& node) {
  node.allow_keys({"field", "kind", "group", "namespace"});
  ReferenceRule rule = parse_reference_rule(node);
  if (rule.fields.empty()) node.fail("the key \"field\" is missing");
  return rule;
}

void read_labels(const YamlNode& node, Relation& relation) {
  for (const auto& [key, value] : node.members())
    relation.labels.emplace_back(key.text(), parse_pattern<FieldText>(value));
}

Relation parse_relation(const YamlNode& node) {
  node.allow_keys({"meaning", "field", "selector", "labels", "kind", "group", "namespace", "format",
                   "forEach", "when", "through", "optional"});
  Relation relation{.meaning = parse_enum<Meaning>(node.at("meaning")),
                    .target = parse_reference_rule(node)};
  read_key(node, "forEach", relation.for_each, parse_pattern<FieldPattern>);
  read_key(node, "when", relation.when, parse_tests);
  read_key(node, "through", relation.through, parse_through);
  read_key(node, "selector", relation.selector, parse_pattern<FieldPattern>);
  read_key(node, "optional", relation.is_optional, parse_boolean);
  if (const auto labels = node.find("labels")) read_labels(*labels, relation);

  const std::array ways{!relation.target.fields.empty(), relation.selector.has_value(),
                        !relation.labels.empty()};
  const auto way_count = std::ranges::count(ways, true);
  if (way_count == 0 && node.find("forEach")) {
    relation.target.fields.emplace_back();
  } else if (way_count != 1) {
    node.fail("a relation needs exactly one of field, selector and labels");
  }
  if (relation.target.fields.empty() && relation.target.kind.empty())
    node.fail("a relation with a selector or labels needs a kind");
  if (relation.target.fields.empty() && (relation.through || node.find("format")))
    node.fail("through and format work only with field");
  return relation;
}

KindSpec parse_spec(const YamlNode& node) {
  if (node.find("apiVersion") && node.find("metadata"))
    node.fail(
        "this is a Kubernetes object, not the description of a kind; a capture goes after -f");
  node.allow_keys({"kind", "group", "plural", "shortNames", "scope", "collect", "health",
                   "relations", "podTemplate"});
  KindSpec spec{.kind = parse_kind_name(node.at("kind")), .place = node.place()};
  spec.group = parse_group_name(node.at("group"));
  spec.plural = capture::plural_of(spec.kind);
  read_key(node, "plural", spec.plural, parse_resource_name);
  read_list(node, "shortNames", spec.short_names, parse_resource_name);
  read_key(node, "scope", spec.is_namespaced, [](const YamlNode& scope) {
    return parse_choice(scope, std::array{"Namespaced", "Cluster"}) == 0;
  });
  read_key(node, "collect", spec.is_collected, parse_boolean);
  read_key(node, "health", spec.health, parse_health_rules);
  read_list(node, "relations", spec.relations, parse_relation);
  read_key(node, "podTemplate", spec.pod_template, parse_pattern<FieldPattern>);
  return spec;
}

}  // namespace

std::vector<KindSpec> parse_specs(const SpecFile& file) {
  std::vector<KindSpec> specs;
  for_each_yaml_document(file, [&](const YamlNode& root) {
    std::ranges::transform(root.items(), std::back_inserter(specs), parse_spec);
  });
  return specs;
}

}  // namespace recount::incident
