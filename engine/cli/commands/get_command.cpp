// `recount get` prints one Kubernetes object as it was at one moment.

#include "engine/cli/commands/options.hpp"
#include "engine/cli/commands/source.hpp"
#include "engine/cli/render/json_output.hpp"
#include "engine/cli/render/yaml_output.hpp"
#include "engine/incident/diff/objects.hpp"

namespace recount::cli {

Exit run_get(const Request& request) {
  const incident::Selection selection = selection_for(request);
  const auto journal = open_source(request);
  const incident::ObjectAnswer answer =
      incident::object_at(*journal, selection, moment_for(request, *journal, request.at));
  for (const std::string& warning : answer.warnings) request.warn(warning);
  JsonValue object = JsonValue::parse(answer.json);
  if (!object.contains("kind")) object["kind"] = answer.name.kind;
  if (request.is_json()) {
    print_json(request.console, object);
  } else {
    object["metadata"].erase("managedFields");
    print_yaml(request.console.out, object);
  }
  return Exit::answered;
}

}  // namespace recount::cli
