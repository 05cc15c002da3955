#include "engine/kinds/release/adapter/log_parser.hpp"

#include <optional>
#include <variant>

#include "engine/kinds/release/adapter/error_messages.hpp"

namespace recount::release {
namespace {

using capture::event_for;
using CV = ClusterVersion;
using EncodedEvents = std::vector<capture::EncodedEvent>;

EncodedEvents events_for_errors(const std::vector<ManifestError>& errors) {
  EncodedEvents events;
  for (const ManifestError& error : errors)
    events.push_back(std::visit([](const auto& event) { return event_for<CV>(event); }, error));
  return events;
}

EncodedEvents parse_failed_pass(std::string_view summary) {
  if (summary.empty()) return {};
  EncodedEvents events = events_for_errors(parse_error_summary(summary));
  events.push_back(event_for<CV>(detail::PassEnded{std::string(summary)}));
  return events;
}

EncodedEvents parse_started_pass(Scanner scanner) {
  const auto version = scanner.read_until(" on generation ");  // may end in " (force=false)"
  const auto state =
      scanner.read_until(" in state ") ? scanner.read_until(" at attempt ") : std::nullopt;
  const auto mode = from_name<Mode>(state.value_or(""));
  if (!version || !mode) return {};
  EncodedEvents events{
      event_for<CV>(CV::PassStarted{std::string(version->substr(0, version->find(' '))), *mode})};
  // While reconciling, the operator does not log that a pass succeeded. It only starts to count its
  // attempts from 0 again.
  if (mode == Mode::reconciling && scanner.text() == "0")
    events.push_back(event_for<CV>(detail::PassEnded{}));
  return events;
}

EncodedEvents parse_finished_manifest(Scanner scanner, bool was_skipped) {
  const std::optional<Task> task = read_task(scanner);
  if (!task) return {};
  return {event_for<CV>(CV::ManifestApplied{.write = {*task}, .was_skipped = was_skipped})};
}

// Decodes a string that Go quoted. `quoted` starts after the opening quote.
std::string unquote(std::string_view quoted) {
  std::string text;
  for (std::size_t at = 0; at < quoted.size() && quoted[at] != '"'; ++at) {
    const bool is_escape = quoted[at] == '\\' && at + 1 < quoted.size();
    if (is_escape) ++at;
    text += is_escape && quoted[at] == 'n' ? '\n' : quoted[at];
  }
  return text;
}

EncodedEvents parse_message(Scanner scanner) {
  if (scanner.skip("apply: ") || scanner.skip("Running sync ")) return parse_started_pass(scanner);
  if (scanner.skip("Done syncing for ")) return parse_finished_manifest(scanner, false);
  if (scanner.skip("Skipping ")) return parse_finished_manifest(scanner, true);
  if (scanner.skip("Update error")) return events_for_errors(parse_update_error(scanner.text()));
  if (scanner.skip("unable to synchronize image (waiting ") && scanner.read_until("): "))
    return parse_failed_pass(scanner.text());
  // Other operators log the same message about other objects, so check the object's name.
  if (scanner.skip("Error syncing operator ") &&
      scanner.read_until(": ").value_or("").ends_with("/version"))
    return parse_failed_pass(scanner.text());
  if (scanner.skip("Sync succeeded, transitioning from "))
    return {event_for<CV>(detail::PassEnded{})};
  if (scanner.skip("Work changed, transitioning from ") && scanner.text().ends_with(" to Updating"))
    return {event_for<CV>(CV::PassStarted{.mode = Mode::updating})};
  if (scanner.skip("ClusterVersionOperator ")) return {event_for<CV>(CV::ControllerRestarted{})};
  return {};
}

}  // namespace

EncodedEvents parse_log_message(std::string_view text) {
  Scanner scanner(text);
  if (!scanner.skip("\"Unhandled Error\" err=")) return parse_message(scanner);
  if (scanner.skip("\"")) return parse_message(Scanner(unquote(scanner.text())));
  // klog writes a value of several lines between angle brackets, with a tab before each line.
  std::string block;
  for (scanner.read_until("\n"); scanner.skip("\t");)
    block += std::string(scanner.read_until("\n").value_or("")) + '\n';
  return parse_message(Scanner(std::string_view(block).substr(0, block.size() - 1)));
}

}  // namespace recount::release
