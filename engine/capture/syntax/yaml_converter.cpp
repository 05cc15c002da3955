#include "engine/capture/syntax/yaml_converter.hpp"

#include <algorithm>

#include <yaml.h>

#include "engine/capture/syntax/json.hpp"

// NOLINTBEGIN(cppcoreguidelines-pro-type-union-access,misc-no-recursion): libyaml's events are
// unions, and the depth is capped.
namespace recount::capture {
namespace {

std::string_view view(const yaml_char_t* text) {
  return text != nullptr ? reinterpret_cast<const char*>(text) : "";
}

// Go writes a large number as 1e+20. Text such as 12e34, which may be a hash, stays a string.
bool is_number(std::string_view text) {
  const auto digits = [](std::string_view part) {
    return !part.empty() && part.find_first_not_of("0123456789") == std::string_view::npos;
  };
  if (text.starts_with('-')) text.remove_prefix(1);
  if (!digits(text.substr(0, 1))) return false;
  if (const std::size_t exponent = std::min(text.find("e+"), text.find("e-0"));
      exponent != std::string_view::npos) {
    if (!digits(text.substr(exponent + 2))) return false;
    text = text.substr(0, exponent);
  }
  const std::size_t point = text.find('.');
  const std::string_view whole = text.substr(0, point);
  const std::string_view fraction = point == std::string_view::npos ? "0" : text.substr(point + 1);
  return digits(whole) && digits(fraction) && (whole == "0" || whole.front() != '0');
}

// A scalar becomes a boolean or a number only if it is spelled as in JSON. A condition status of
// True therefore stays a string.
void write_scalar(const yaml_event_t& event, std::string& json) {
  const std::string_view text(reinterpret_cast<const char*>(event.data.scalar.value),
                              event.data.scalar.length);
  const bool plain = event.data.scalar.plain_implicit != 0;
  if (plain && (text.empty() || text == "~" || text == "null")) {
    json += "null";
  } else if (plain && (text == "true" || text == "false" || is_number(text))) {
    json += text;
  } else {
    append_quoted(json, text);
  }
}

std::string_view anchor_of(const yaml_event_t& event) {
  switch (event.type) {
    case YAML_SCALAR_EVENT: return view(event.data.scalar.anchor);
    case YAML_MAPPING_START_EVENT: return view(event.data.mapping_start.anchor);
    case YAML_SEQUENCE_START_EVENT: return view(event.data.sequence_start.anchor);
    default: return "";
  }
}

bool is_letter_or_digit(char character) {
  return (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z') ||
         (character >= '0' && character <= '9');
}

}  // namespace

// A name follows the sign. The sign is not in the middle of a word, as in "a&b" or "2>&1".
bool may_use_anchors(std::string_view yaml) {
  for (const char sign : {'&', '*'}) {
    for (std::size_t at = yaml.find(sign); at != std::string_view::npos;
         at = yaml.find(sign, at + 1)) {
      const char before = at > 0 ? yaml[at - 1] : ' ';
      const char after = at + 1 < yaml.size() ? yaml[at + 1] : ' ';
      if (!is_letter_or_digit(before) && before != '>' &&
          (is_letter_or_digit(after) || after == '_' || after == '-'))
        return true;
    }
  }
  return false;
}

class YamlConverter::Parser {
 public:
  explicit Parser(std::string_view yaml) : yaml_(yaml) {
    if (yaml_parser_initialize(&parser_) == 0) throw std::bad_alloc();
    yaml_parser_set_input_string(&parser_, reinterpret_cast<const unsigned char*>(yaml.data()),
                                 yaml.size());
  }
  Parser(const Parser&) = delete;
  Parser& operator=(const Parser&) = delete;
  ~Parser() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  yaml_event_type_t next() {
    yaml_event_delete(&event_);
    if (yaml_parser_parse(&parser_, &event_) != 0) return event_.type;
    const auto lines = std::ranges::count(yaml_.substr(0, parser_.problem_offset), '\n');
    throw YamlError(parser_.error == YAML_READER_ERROR ? static_cast<LineNumber>(lines)
                                                       : parser_.problem_mark.line,
                    parser_.problem != nullptr ? parser_.problem : "it is too large");
  }

  [[nodiscard]] const yaml_event_t& event() const { return event_; }
  [[noreturn]] void fail(const std::string& cause) const {
    throw YamlError(event_.start_mark.line, cause);
  }

 private:
  std::string_view yaml_;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
};

std::string YamlConverter::convert(std::string_view yaml) {
  Parser parser(yaml);
  std::string json;
  json.reserve(yaml.size());
  parser.next();
  if (parser.next() == YAML_STREAM_END_EVENT) return json;
  parser.next();
  write_node(parser, json, 0);
  // Parse on to the end, or an error in the text after the node would go unnoticed.
  parser.next();
  if (parser.next() != YAML_STREAM_END_EVENT) parser.fail("text follows the document");
  return json;
}

void YamlConverter::write_node(Parser& parser, std::string& json, int depth) {
  constexpr int max_depth = 200;
  if (depth > max_depth) parser.fail("it is nested too deeply");
  std::string anchor;
  if (const std::string_view name = anchor_of(parser.event()); !name.empty()) anchor = name;
  const std::size_t start = json.size();
  if (parser.event().type == YAML_SCALAR_EVENT) {
    write_scalar(parser.event(), json);
  } else if (parser.event().type == YAML_MAPPING_START_EVENT) {
    write_mapping(parser, json, depth + 1);
  } else if (parser.event().type == YAML_SEQUENCE_START_EVENT) {
    write_sequence(parser, json, depth + 1);
  } else {
    const auto aliased = anchors_.find(std::string(view(parser.event().data.alias.anchor)));
    if (aliased == anchors_.end()) parser.fail("an alias has no anchor");
    count_aliased(parser, aliased->second.size());
    json += aliased->second;
  }
  if (anchor.empty()) return;
  count_aliased(parser, json.size() - start);
  anchors_[anchor] = json.substr(start);
}

void YamlConverter::count_aliased(const Parser& parser, std::size_t size) {
  if (input_ == nullptr || !input_->count_aliased(size))
    parser.fail("the file's aliases expand to more than the limit; write it without aliases");
}

void YamlConverter::write_mapping(Parser& parser, std::string& json, int depth) {
  json += '{';
  // The members that "<<" merges in. They go last, because a lookup finds the first of two equal
  // keys, and the mapping's own members must win.
  std::string merged;
  while (parser.next() != YAML_MAPPING_END_EVENT) {
    std::string key_as_json;
    // A key can be a mapping. For example, the placeholder {{.ReleaseImage}} in a release payload
    // parses as a mapping whose key is a mapping.
    const bool is_scalar = parser.event().type == YAML_SCALAR_EVENT;
    if (!is_scalar) write_node(parser, key_as_json, depth);
    const std::string_view key = is_scalar ? view(parser.event().data.scalar.value) : key_as_json;
    // Lines that are indented with no-break spaces can parse, but as members of the wrong mapping.
    if (key.starts_with("\xC2\xA0")) parser.fail("a key starts with a no-break space");
    if (key == "<<") {
      parser.next();
      std::string members;
      write_node(parser, members, depth);
      if (!members.starts_with('{')) parser.fail("<< merges something other than one mapping");
      if (members != "{}") merged += members.substr(1, members.size() - 2) + ',';
      continue;
    }
    append_quoted(json, key);
    json += ':';
    parser.next();
    write_node(parser, json, depth);
    json += ',';
  }
  json += merged;
  if (json.back() == ',') json.pop_back();
  json += '}';
}

void YamlConverter::write_sequence(Parser& parser, std::string& json, int depth) {
  json += '[';
  while (parser.next() != YAML_SEQUENCE_END_EVENT) {
    write_node(parser, json, depth);
    json += ',';
  }
  if (json.back() == ',') json.pop_back();
  json += ']';
}

}  // namespace recount::capture
// NOLINTEND(cppcoreguidelines-pro-type-union-access,misc-no-recursion)
