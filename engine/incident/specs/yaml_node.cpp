#include "engine/incident/specs/yaml_node.hpp"

#include <algorithm>
#include <memory>
#include <set>
#include <span>

#include <fmt/format.h>
#include <yaml.h>

#include <recount/error.hpp>

#include "engine/capture/kube/object.hpp"
#include "engine/incident/text/nearest_match.hpp"

// NOLINTBEGIN(cppcoreguidelines-pro-type-union-access): libyaml's nodes are unions
namespace recount::incident {
namespace {

std::string_view scalar_of(const yaml_node_t& node) {
  if (node.type != YAML_SCALAR_NODE) return "";
  return {reinterpret_cast<const char*>(node.data.scalar.value), node.data.scalar.length};
}

std::span<const yaml_node_pair_t> pairs_of(const yaml_node_t& node) {
  if (node.type != YAML_MAPPING_NODE) return {};
  return {node.data.mapping.pairs.start, node.data.mapping.pairs.top};
}

[[noreturn]] void throw_syntax_error(const SpecFile& file, const yaml_parser_t& parser) {
  const std::string_view read = std::string_view(file.yaml).substr(0, parser.problem_offset);
  const std::size_t line = parser.error == YAML_READER_ERROR
                               ? static_cast<std::size_t>(std::ranges::count(read, '\n'))
                               : parser.problem_mark.line;
  const std::string context =
      parser.context == nullptr
          ? ""
          : fmt::format(" {} that starts on line {}", parser.context, parser.context_mark.line + 1);
  throw UsageError(fmt::format("{}:{}: bad YAML: {}{}", file.name, line + 1,
                               parser.problem != nullptr ? parser.problem : "it is too large",
                               context));
}

}  // namespace

std::string YamlNode::place() const {
  return fmt::format("{}:{}", file_->name,
                     yaml_document_get_node(document_, index_)->start_mark.line + 1);
}

void YamlNode::fail(std::string_view cause) const {
  throw UsageError(fmt::format("{}: {}", place(), cause));
}

bool YamlNode::is_mapping() const {
  return yaml_document_get_node(document_, index_)->type == YAML_MAPPING_NODE;
}

bool YamlNode::is_null() const {
  const yaml_node_t& node = *yaml_document_get_node(document_, index_);
  const std::string_view text = scalar_of(node);
  return node.type == YAML_SCALAR_NODE && node.data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
         (text.empty() || text == "~" || text == "null");
}

std::string YamlNode::text() const {
  const yaml_node_t& node = *yaml_document_get_node(document_, index_);
  if (is_null()) fail(fmt::format("\"{}\" has no value", key_));
  if (is_mapping() && node.data.mapping.style == YAML_FLOW_MAPPING_STYLE)
    fail(fmt::format("\"{}\" must be text; put quotes round text that starts with {{", key_));
  if (node.type != YAML_SCALAR_NODE)
    fail(fmt::format("\"{}\" must be text, not a {}", key_, is_mapping() ? "mapping" : "list"));
  return std::string(scalar_of(node));
}

bool YamlNode::boolean() const {
  const std::string word = capture::lower_case(text());
  if (word != "true" && word != "false")
    fail(fmt::format(R"("{}" must be true or false, not "{}")", key_, text()));
  return word == "true";
}

std::vector<YamlNode> YamlNode::items() const {
  const yaml_node_t& node = *yaml_document_get_node(document_, index_);
  if (is_null()) return {};
  if (node.type != YAML_SEQUENCE_NODE) return {*this};
  std::vector<YamlNode> items;
  for (const int item : std::span(node.data.sequence.items.start, node.data.sequence.items.top))
    items.emplace_back(*file_, *document_, item, key_);
  return items;
}

std::vector<std::pair<YamlNode, YamlNode>> YamlNode::members() const {
  if (!is_mapping()) {
    fail(key_.empty() ? "expected the description of a kind, with keys such as kind and group"
                      : fmt::format("expected lines of the form KEY: VALUE under \"{}\"", key_));
  }
  std::vector<std::pair<YamlNode, YamlNode>> members;
  std::set<std::string> seen;
  for (const yaml_node_pair_t& pair : pairs_of(*yaml_document_get_node(document_, index_))) {
    const YamlNode key(*file_, *document_, pair.key, "a key");
    std::string name = key.text();
    if (name.starts_with("\xC2\xA0")) key.fail("a key starts with a no-break space");
    if (!seen.insert(name).second) key.fail(fmt::format("the key \"{}\" is repeated", name));
    members.emplace_back(key, YamlNode(*file_, *document_, pair.value, std::move(name)));
  }
  return members;
}

std::optional<YamlNode> YamlNode::find(std::string_view key) const {
  for (const yaml_node_pair_t& pair : pairs_of(*yaml_document_get_node(document_, index_))) {
    if (scalar_of(*yaml_document_get_node(document_, pair.key)) == key)
      return YamlNode(*file_, *document_, pair.value, std::string(key));
  }
  return std::nullopt;
}

YamlNode YamlNode::at(std::string_view key) const {
  std::optional<YamlNode> value = find(key);
  if (!value) fail(fmt::format("the key \"{}\" is missing", key));
  return std::move(*value);
}

void YamlNode::allow_keys(std::initializer_list<std::string_view> keys) const {
  for (const auto& [key, value] : members()) {
    if (std::ranges::count(keys, value.key()) > 0) continue;
    key.fail(fmt::format(
        "unknown key \"{}\"{} (the keys here are {})", value.key(),
        nearest_match_hint(value.key(), std::set<std::string>(keys.begin(), keys.end())),
        fmt::join(keys, ", ")));
  }
}

void for_each_yaml_document(const SpecFile& file,
                            const std::function<void(const YamlNode&)>& visit) {
  yaml_parser_t parser{};
  if (yaml_parser_initialize(&parser) == 0) throw std::bad_alloc();
  const std::unique_ptr<yaml_parser_t, decltype(&yaml_parser_delete)> parser_owner(
      &parser, yaml_parser_delete);
  yaml_parser_set_input_string(&parser, reinterpret_cast<const unsigned char*>(file.yaml.data()),
                               file.yaml.size());
  while (true) {
    yaml_document_t document{};
    if (yaml_parser_load(&parser, &document) == 0) throw_syntax_error(file, parser);
    const std::unique_ptr<yaml_document_t, decltype(&yaml_document_delete)> document_owner(
        &document, yaml_document_delete);
    if (yaml_document_get_root_node(&document) == nullptr) return;
    // libyaml counts the nodes from 1, and the first is the root.
    if (const YamlNode root(file, document, 1, ""); !root.is_null()) visit(root);
  }
}

}  // namespace recount::incident
// NOLINTEND(cppcoreguidelines-pro-type-union-access)
