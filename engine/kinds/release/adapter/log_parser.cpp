#include "engine/kinds/release/adapter/log_parser.hpp"

#include <charconv>
#include <optional>
#include <utility>

#include "engine/kinds/release/machine/write_faults.hpp"

namespace recount::release {
namespace {

using capture::event_for;
using CV = ClusterVersion;
using EncodedEvents = std::vector<capture::EncodedEvent>;

constexpr auto npos = std::string_view::npos;

// Consumes a text from left to right. The text must outlive the scanner.
//
// This file does not use RE2, because an import parses every line of a log, and RE2 needs several
// times as many instructions to extract the same fields.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text) {}

  // Consumes `prefix` if the text starts with it, and returns whether it did.
  bool skip(std::string_view prefix) {
    if (!text_.starts_with(prefix)) return false;
    text_.remove_prefix(prefix.size());
    return true;
  }
  // Consumes the text up to and including the first `delimiter`, and returns the part before it. If
  // there is no delimiter, consumes nothing and returns nothing.
  std::optional<std::string_view> read_until(std::string_view delimiter) {
    const std::size_t at = text_.find(delimiter);
    if (at == npos) return std::nullopt;
    return std::exchange(text_, text_.substr(at + delimiter.size())).substr(0, at);
  }
  [[nodiscard]] std::string_view text() const { return text_; }

 private:
  std::string_view text_;
};

bool read_number(std::string_view digits, std::size_t& number) {
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  return error == std::errc() && end == digits.end();
}

// Reads `kind "namespace/name" (41 of 190)`. Logs from before February 2019 have an apiVersion in
// front of the 41.
std::optional<Task> read_task(Scanner& scanner) {
  const auto kind = scanner.read_until(" \"");
  const auto path = scanner.read_until("\" (");
  const auto index = scanner.read_until(" of ");
  const auto total = scanner.read_until(")");
  if (!kind || !path || !index || !total || kind->find(' ') != npos) return std::nullopt;
  const std::size_t slash = path->find('/');
  Task task{.kind = std::string(*kind),
            .space = std::string(slash == npos ? "" : path->substr(0, slash)),
            .name = std::string(path->substr(slash + 1))};
  if (!read_number(index->substr(index->rfind(' ') + 1), task.index) ||
      !read_number(*total, task.total)) {
    return std::nullopt;
  }
  return task;
}

EncodedEvents parse_failed_manifests(std::string_view message) {
  EncodedEvents events;
  for (const CV::ManifestFailed& failed : parse_refused_writes(message))
    events.push_back(event_for<CV>(failed));
  return events;
}

EncodedEvents parse_failed_pass(std::string_view summary) {
  if (summary.empty()) return {};
  EncodedEvents events = parse_failed_manifests(summary);
  events.push_back(event_for<CV>(detail::PassEnded{std::string(summary)}));
  return events;
}

EncodedEvents parse_started_pass(Scanner scanner) {
  const auto version = scanner.read_until(" on generation ");  // may end in " (force=false)"
  const auto state =
      scanner.read_until(" in state ") ? scanner.read_until(" at attempt ") : std::nullopt;
  const auto mode = from_name<Mode>(state.value_or(""));
  if (!version || !mode) return {};
  return {
      event_for<CV>(CV::PassStarted{std::string(version->substr(0, version->find(' '))), *mode})};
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
  if (scanner.skip("Update error ")) return parse_failed_manifests(scanner.text());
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

std::vector<CV::ManifestFailed> parse_refused_writes(std::string_view message) {
  std::vector<CV::ManifestFailed> refusals;
  for (Scanner scanner(message); scanner.read_until("Could not update ");) {
    const std::optional<Task> task = read_task(scanner);
    if (!task) continue;
    refusals.push_back({.write = {*task}});
    for (std::size_t error = 1; error < names(WriteError{}).size(); ++error) {
      if (scanner.skip(": " + std::string(describe_write_error(static_cast<WriteError>(error)))))
        refusals.back().error = static_cast<WriteError>(error);
    }
    // The message may end in " (*errors.StatusError: <the server's message>)".
    if (scanner.text().ends_with(')') && scanner.skip(" (") && scanner.read_until(": "))
      refusals.back().detail = scanner.text().substr(0, scanner.text().size() - 1);
  }
  return refusals;
}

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
