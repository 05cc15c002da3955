#include "engine/capture/kube/hidden_values.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "engine/capture/kube/field_path.hpp"
#include "engine/capture/kube/fingerprint.hpp"
#include "engine/capture/kube/object_observation.hpp"
#include "engine/capture/redaction/credentials.hpp"

namespace recount::capture {
namespace {

Series provisional_series(std::string_view origin, std::uint64_t number) {
  return Series{mix_hash(origin, number) | OpaqueValue::provisional_bit};
}

bool has_object_json(Form form) { return form < Form::gap || form == Form::event; }

// Hides more of an object. A value that was already hidden, in whole or in part, cannot be
// digested, so it keeps what was known about it.
void hide_object_again(Observation& observation, Hiding hiding) {
  JsonParser stored_parser;
  const Json stored = stored_parser.parse(observation.json);
  if (!stored) return;
  const std::map<std::string, OpaqueValue> earlier = hidden_values_of(observation, stored);
  const std::vector<Json> originals = set_content(observation, stored, hiding);
  if (observation.hidden.empty() || !has_hidden_value(stored)) return;

  JsonParser parser;
  const std::vector<std::string> paths =
      hidden_paths(parser.parse(observation.json), observation.hidden.size());
  for (std::size_t at = 0; at < paths.size(); ++at) {
    if (!has_hidden_value(originals[at])) continue;
    OpaqueValue& value = observation.hidden[at];
    if (const auto known = earlier.find(paths[at]); known != earlier.end()) {
      value = {known->second.series, value.id + known->second.id};
    } else if (observation.is_format_1 && paths[at].starts_with("spec.template.")) {
      // Equal hashes of the template prove that its values are equal. Unequal hashes do not say
      // which value differs.
      value.series =
          provisional_series("template", static_cast<std::uint64_t>(observation.template_hash));
    } else {
      value = {};
    }
  }
}

void hide_log_message(Observation& observation) {
  JsonParser parser;
  const std::string text = without_credentials(parser.parse(observation.json)["text"].text());
  observation.json = "{\"text\":";
  append_quoted(observation.json, text);
  observation.json += '}';
}

}  // namespace

std::map<std::string, OpaqueValue> hidden_values_of(const Observation& observation, Json object) {
  std::map<std::string, OpaqueValue> values;
  for (std::size_t at = 0; std::string & path : hidden_paths(object, observation.hidden.size()))
    values[std::move(path)] = observation.hidden[at++];
  return values;
}

bool differ_in_hidden_values(const Observation& left, const Observation& right) {
  if (left.hidden == right.hidden) return false;
  JsonParser parser;
  const auto others = hidden_values_of(right, parser.parse(right.json));
  return std::ranges::any_of(
      hidden_values_of(left, parser.parse(left.json)), [&](const auto& entry) {
        const auto other = others.find(entry.first);
        return other != others.end() && other->second.is_comparable_with(entry.second) &&
               other->second != entry.second;
      });
}

bool shows_more_than(const Observation& observation, Hiding hiding) {
  return observation.is_format_1 || (observation.keeps_values && hiding == Hiding::unless_harmless);
}

void hide_stored_values(Observation& observation, Hiding hiding) {
  if (!shows_more_than(observation, hiding)) return;
  if (has_object_json(observation.form)) {
    hide_object_again(observation, hiding);
  } else if (observation.source == CaptureType::log && hiding == Hiding::unless_harmless) {
    hide_log_message(observation);
  }
  observation.keeps_values = hiding == Hiding::secret_data_only;
  observation.template_hash = {};
  if (std::exchange(observation.is_format_1, false)) observation.was_format_1 = true;
}

Observation with_values_hidden(Observation observation) {
  hide_stored_values(observation, Hiding::unless_harmless);
  return observation;
}

void make_provisional(Observation& observation, std::string_view journal_name) {
  const auto convert = [&](OpaqueValue& value) {
    if (value.series != Series::unknown)
      value.series = provisional_series(journal_name, static_cast<std::uint64_t>(value.series));
  };
  for (OpaqueValue& value : observation.hidden) convert(value);
  for (PartValue& part : observation.parts) convert(part.value);
}

}  // namespace recount::capture
