#pragma once

// Where a value is in an object, which decides the rule for it.

#include <cstdint>
#include <string_view>

#include "engine/capture/redaction/keys.hpp"
#include "engine/capture/syntax/json.hpp"

namespace recount::capture::redaction {

enum class Place : std::uint8_t {
  typed,           // a field of a built-in kind, whose form the API server has checked
  labels,          // kept, because selectors depend on them
  managed_fields,  // has keys and no values
  message,         // prose
  free_form,       // kept only if harmless
  user_keys,      // free-form, and the keys mean nothing to Kubernetes: annotations, ConfigMap data
  command,        // free-form, and an argument may describe the next
  reference,      // free-form, and `key` is the name of a key
  status,         // free-form, apart from prose
  condition,      // an entry of status.conditions
  env,            // a container's variables, whose values are hidden
  embedded_json,  // a string of JSON, which is parsed and is free-form
  hidden_values,  // a map whose keys are kept
  hidden,
};

struct Position {
  Place place{};
  Suggests suggests{};  // what the key, the enclosing keys and the siblings suggest
};

// The position of a whole object, or of the body of a refusal.
[[nodiscard]] Position root_position(Json object, std::string_view kind);

// Gives the positions of the members of one JSON object.
class MemberPositions {
 public:
  MemberPositions(Json object, Position position) : object_(object), parent_(position) {}

  [[nodiscard]] Position of(std::string_view key, KeyTraits traits, Json value) {
    // Most members of a capture take this path.
    if (parent_.place == Place::typed && traits.role == Role::none &&
        traits.suggests != Suggests::credential && !key.ends_with("essage") && key != "note") {
      return {};
    }
    return classify(key, traits, value);
  }

 private:
  Position classify(std::string_view key, KeyTraits traits, Json value);
  Position in_typed(std::string_view key, KeyTraits traits, Json value);
  Position in_free_form(std::string_view key, KeyTraits traits, Json value);
  Suggests suggestion(KeyTraits traits);
  void read_siblings();

  Json object_;
  Position parent_;
  bool has_read_siblings_ = false;
  bool names_credential_ = false;  // a member such as `name` says that `value` is a credential
  bool has_name_ = false;
  bool key_is_name_ = false;  // the object is a tag, a requirement, or an item of a volume
};

}  // namespace recount::capture::redaction
