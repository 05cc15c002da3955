#include "engine/kinds/release/adapter/user_inputs.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <string>

#include <fmt/core.h>

#include <recount/error.hpp>

#include "engine/kinds/release/adapter/payload_folder.hpp"

namespace recount::release {
namespace {

capture::Observation payload_observation(const std::string& folder) {
  const std::string json = read_payload_folder(folder).json;
  capture::JsonParser parser;
  const Payload payload = payload_from_json(parser.parse(json));
  if (std::ranges::none_of(payload.manifests(), [](const Manifest& manifest) {
        return place_of(manifest.file).has_value();
      }))
    throw UsageError(folder +
                     ": not a payload: no file's name starts with 0000_<level>_<component>_");
  return {.name = cluster_version_name(), .json = json, .file = folder};
}

capture::Observation run_levels_observation(const std::vector<std::string>& levels) {
  std::map<std::string, std::string> by_name;
  for (const std::string& given : levels) {
    const std::size_t equals = std::min(given.find('='), given.size());
    const std::string level = given.substr(std::min(equals + 1, given.size()));
    if (equals == 0 || level.empty() || level.size() > 2 ||
        level.find_first_not_of("0123456789") != std::string::npos) {
      throw UsageError(
          fmt::format("--level: \"{}\" is not an operator and a level, such as etcd=20", given));
    }
    by_name[given.substr(0, equals)] = level;
  }
  std::string json;
  for (const auto& [name, level] : by_name) {
    json += json.empty() ? "{\"levels\":{" : ",";
    capture::append_quoted(json, name);
    json += ":\"" + level + '"';
  }
  return {.name = cluster_version_name(), .json = json + "}}", .file = "--level"};
}

}  // namespace

std::vector<capture::Observation> read_user_inputs(const kinds::UserInputs& inputs) {
  std::vector<capture::Observation> observations;
  std::ranges::transform(inputs.payload_folders, std::back_inserter(observations),
                         payload_observation);
  if (!inputs.run_levels.empty()) observations.push_back(run_levels_observation(inputs.run_levels));
  return observations;
}

capture::EncodedEvent event_for_user_input(capture::Json json) {
  if (!json["levels"]) {
    return capture::event_for<ClusterVersion>(
        ClusterVersion::PayloadLoaded{.version = json["version"].scalar(),
                                      .payload = payload_from_json(json),
                                      .needs_writes = false});
  }
  detail::LevelsGiven given;
  for (const auto& [name, level] : json["levels"].members())
    given.levels[std::string(name)] = level.scalar();
  return capture::event_for<ClusterVersion>(given);
}

}  // namespace recount::release
