// `recount plan` prints the order in which an OpenShift payload is applied.

#include "engine/cli/commands/options.hpp"
#include "engine/cli/render/plan_view.hpp"
#include "engine/kinds/built_in.hpp"

namespace recount::cli {

Exit run_plan(const Request& request) {
  const kinds::PayloadPlan plan = kinds::plan_payload(
      {.folder = request.folder, .is_install = request.mode == "install"}, rules_for(request));
  for (const std::string& warning : plan_warnings(plan)) request.warn(warning);
  if (request.output == Output::json) {
    print_answer(request.console, json_of(plan), request.warnings);
  } else if (request.output == Output::dot) {
    print_plan_dot(request.console.out, plan);
  } else {
    print_plan_table(request.console, plan);
  }
  return request.has_exit_code && !request.warnings.empty() ? Exit::found_fault : Exit::answered;
}

}  // namespace recount::cli
