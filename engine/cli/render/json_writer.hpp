#pragma once

// Writes JSON text without building a JsonValue first, which is too slow for a list with an element
// for each resource or transition.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "engine/cli/render/json_output.hpp"

namespace recount::cli {

// Gives the same text as `to_json_text`. In an object, call `key` before each value.
class JsonWriter {
 public:
  // An `indent` of -1 gives a single line.
  explicit JsonWriter(int indent = -1) : indent_(indent) {}

  void begin_object() { begin('{'); }
  void end_object() { end('}'); }
  void begin_list() { begin('['); }
  void end_list() { end(']'); }
  JsonWriter& key(std::string_view name);

  void text(std::string_view value);
  void integer(std::optional<std::int64_t> value);  // null if there is no value
  void time(std::optional<Time> value);             // null if there is no value
  void value(const JsonValue& value);
  // Adds the members "group", "kind", "namespace", "name" and "uid".
  void identity(const Name& name, const std::string& uid);

  // The text so far. The caller may print and clear it at any point.
  std::string out;

 private:
  void begin(char bracket);
  void end(char bracket);
  void literal(std::string_view json);
  void start_value();
  void start_line();

  int indent_;
  int depth_ = 0;
  bool is_first_ = true;  // the open object or list is still empty
  bool follows_key_ = false;
};

}  // namespace recount::cli
