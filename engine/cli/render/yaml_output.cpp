#include "engine/cli/render/yaml_output.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "engine/capture/kube/object.hpp"

namespace recount::cli {
namespace {

// Every JSON scalar is also valid YAML, so the JSON form is the safe default. The quotes are
// dropped only from simple strings that YAML cannot mistake for another type.
std::string yaml_scalar(const JsonValue& value) {
  const auto is_letter = [](char character) {
    return (character | ' ') >= 'a' && (character | ' ') <= 'z';
  };
  const auto is_plain = [&](char character) {
    return is_letter(character) ||
           std::string_view("0123456789-./_").find(character) != std::string::npos;
  };
  if (const auto* text = value.get_ptr<const std::string*>();
      text != nullptr && !text->empty() && is_letter(text->front()) &&
      std::ranges::all_of(*text, is_plain)) {
    constexpr std::string_view keywords = " y n yes no on off true false null ";
    if (keywords.find(' ' + capture::lower_case(*text) + ' ') == std::string::npos) return *text;
  }
  std::string json = value.dump(-1, ' ', true);
  // JSON escapes a character above U+FFFF as a surrogate pair, which YAML does not allow. Replace
  // each pair with one \U escape.
  for (std::size_t at = json.find('\\'); at != std::string::npos; at = json.find('\\', at + 2)) {
    const auto code_unit_at = [&](std::size_t offset) {
      return std::stoul(json.substr(offset + 2, 4), nullptr, 16);
    };
    if (json[at + 1] != 'u' || code_unit_at(at) >> 10U != 0xD800U >> 10U) continue;
    json.replace(at, 12,
                 fmt::format("\\U{:08x}", 0x10000 + ((code_unit_at(at) & 0x3FFU) << 10U) +
                                              (code_unit_at(at + 6) & 0x3FFU)));
  }
  return json;
}

// The caller has already printed the indentation of the first line. `indent` is for the later
// lines.
// NOLINTNEXTLINE(misc-no-recursion): the importer limits how deeply an object nests
void print_yaml_node(std::ostream& out, const JsonValue& value, const std::string& indent) {
  if (!value.is_structured() || value.empty()) {
    out << yaml_scalar(value) << '\n';
    return;
  }
  for (bool is_first = true; const auto& item : value.items()) {
    const JsonValue& child = item.value();
    if (!std::exchange(is_first, false)) out << indent;
    const std::string child_indent = value.is_object() && child.is_array() ? indent : indent + "  ";
    if (value.is_array()) {
      out << "- ";
    } else {
      out << yaml_scalar(item.key())
          << (child.is_structured() && !child.empty() ? ":\n" + child_indent : ": ");
    }
    print_yaml_node(out, child, child_indent);
  }
}

}  // namespace

void print_yaml(std::ostream& out, const JsonValue& value) { print_yaml_node(out, value, ""); }

}  // namespace recount::cli
