#pragma once

// Builds and prints the JSON that the commands output.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json.hpp>

#include <recount/cli.hpp>
#include <recount/name.hpp>

#include "engine/core/model/transition.hpp"

namespace recount::cli {

using JsonValue = nlohmann::ordered_json;

// Serialises the value as ASCII, so that no control character reaches a terminal. Invalid UTF-8,
// which a host's strings may contain, is replaced. An `indent` of -1 gives a single line.
[[nodiscard]] std::string to_json_text(const JsonValue& value, int indent = -1);

// Adds the members "group", "kind", "namespace", "name" and "uid".
void add_identity(JsonValue& object, const Name& name, const std::string& uid);
[[nodiscard]] JsonValue json_of(const core::Value& value);
[[nodiscard]] JsonValue json_of(std::optional<Time> time);
void print_json(const Console& console, const JsonValue& value);
// Adds the member "warnings" to the object `answer`, and prints the object.
void print_answer(const Console& console, JsonValue answer,
                  const std::vector<std::string>& warnings);

// Prints one JSON object piece by piece, so that a long list never has to be in memory. Each list
// element gets its own line. Add at least one member or list, and then call `end`. The console's
// stream must outlive this object.
class JsonStream {
 public:
  explicit JsonStream(const Console& console) : out_(&console.out) {}

  void member(std::string_view name, const JsonValue& value);
  void begin_list(std::string_view name);
  void element(const JsonValue& value);
  // `json` is the text of one value, on a single line.
  void element_text(std::string_view json);
  void end_list();
  void end();

 private:
  void print_key(std::string_view name);

  std::ostream* out_;
  bool has_members_ = false;
  bool has_elements_ = false;
};

}  // namespace recount::cli
