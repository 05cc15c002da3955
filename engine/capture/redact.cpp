#include "engine/capture/redact.hpp"

#include <cstdint>

namespace recount::capture {
namespace {

// What is special about the members of the value that is being written.
enum class Place : std::uint8_t {
  plain,
  secret,
  secret_values,
  machine_config,
  its_spec,
  variable
};

bool is_hidden(Place place, std::string_view key) {
  return place == Place::secret_values || (place == Place::its_spec && key == "config") ||
         (place == Place::variable && key == "value") ||
         key == "kubectl.kubernetes.io/last-applied-configuration";
}

Place place_of(Place parent, std::string_view key, Json value) {
  if (parent == Place::secret && (key == "data" || key == "stringData"))
    return Place::secret_values;
  if (parent == Place::machine_config && key == "spec") return Place::its_spec;
  if (key == "env") return value.is_array() ? Place::variable : Place::secret_values;
  return Place::plain;
}

// NOLINTNEXTLINE(misc-no-recursion): the parser caps the depth
void write(Json value, Place place, std::string& json) {
  if (value.is_object()) {
    // A Secret may also be a part of another object, as in a Crossplane Object or a Template.
    if (value["kind"].text() == "Secret") place = Place::secret;
    json += '{';
    for (const auto& [key, member] : value.members()) {
      quote(json, key);
      json += ':';
      if (member && is_hidden(place, key)) {
        quote(json, hidden_marker);
      } else {
        write(member, place_of(place, key, member), json);
      }
      json += ',';
    }
    if (json.back() == ',') json.pop_back();
    json += '}';
  } else if (value.is_array()) {
    json += '[';
    for (const Json item : value.items()) {
      write(item, place, json);
      json += ',';
    }
    if (json.back() == ',') json.pop_back();
    json += ']';
  } else if (value.is_text()) {
    quote(json, value.text());
  } else {
    json += value ? value.scalar() : "null";
  }
}

}  // namespace

std::string redact(Json object, std::string_view kind) {
  Place place = Place::plain;
  if (kind == "Secret") place = Place::secret;
  if (kind == "MachineConfig") place = Place::machine_config;
  std::string json;
  write(object, place, json);
  return json;
}

}  // namespace recount::capture
