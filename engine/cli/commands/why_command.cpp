// `recount why` finds what is stuck, and its root causes.

#include "engine/cli/commands/live_cluster.hpp"
#include "engine/cli/commands/options.hpp"
#include "engine/cli/commands/source.hpp"
#include "engine/cli/render/answer_json.hpp"
#include "engine/cli/render/hide_messages.hpp"
#include "engine/cli/render/why_view.hpp"
#include "engine/incident/why/why.hpp"
#include "engine/kinds/built_in.hpp"

namespace recount::cli {

Exit run_why(const Request& request) {
  const Rules rules = rules_for(request);
  const incident::Selection selection = selection_for(request);
  const auto journal = open_source(request);
  incident::WhyAnswer answer = incident::why_at(
      *journal, rules, selection, moment_for(request, *journal, request.at), kinds::diagnosers());
  if (must_hide_messages(request, *journal)) hide_messages(answer);
  for (const std::string& warning : answer.warnings) request.warn(warning);
  if (!request.is_json()) {
    print_why(request.console, answer);
    if (answer.causes.empty() && answer.has_history && !request.at)
      request.console.out << "That is the end of the source; --at asks about an earlier moment.\n";
  } else {
    print_answer(request, json_of(answer));
  }
  return request.has_exit_code && !answer.causes.empty() ? Exit::found_fault : Exit::answered;
}

}  // namespace recount::cli
