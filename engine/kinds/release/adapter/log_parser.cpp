#include "engine/kinds/release/adapter/log_parser.hpp"

#include <charconv>
#include <optional>
#include <utility>

#include "engine/kinds/release/machine/write_faults.hpp"

namespace recount::release {
namespace {

using capture::event_for;
using CV = ClusterVersion;
using Told = std::vector<capture::EncodedEvent>;

constexpr auto npos = std::string_view::npos;

// A text that is read from the front.
class Rest {
 public:
  explicit Rest(std::string_view text) : text_(text) {}

  bool skip(std::string_view lead) {
    if (!text_.starts_with(lead)) return false;
    text_.remove_prefix(lead.size());
    return true;
  }
  // What stands before the mark, which is skipped too. Without the mark nothing is.
  std::optional<std::string_view> until(std::string_view mark) {
    const std::size_t at = text_.find(mark);
    if (at == npos) return std::nullopt;
    return std::exchange(text_, text_.substr(at + mark.size())).substr(0, at);
  }
  [[nodiscard]] std::string_view text() const { return text_; }

 private:
  std::string_view text_;
};

bool read_number(std::string_view digits, std::size_t& number) {
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  return error == std::errc() && end == digits.end();
}

// `kind "namespace/name" (41 of 190)`. Until February 2019 an apiVersion came before the 41.
std::optional<Task> read_task(Rest& rest) {
  const auto kind = rest.until(" \"");
  const auto path = rest.until("\" (");
  const auto index = rest.until(" of ");
  const auto total = rest.until(")");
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

Told failed_manifests(std::string_view message) {
  Told told;
  for (const CV::ManifestFailed& failed : refusals_in(message))
    told.push_back(event_for<CV>(failed));
  return told;
}

Told failed_pass(std::string_view summary) {
  if (summary.empty()) return {};
  Told told = failed_manifests(summary);
  told.push_back(event_for<CV>(CV::PassEnded{std::string(summary)}));
  return told;
}

Told started_pass(Rest rest) {
  const auto version = rest.until(" on generation ");  // at times with " (force=false)"
  const auto state = rest.until(" in state ") ? rest.until(" at attempt ") : std::nullopt;
  const auto mode = from_name<Mode>(state.value_or(""));
  if (!version || !mode) return {};
  return {
      event_for<CV>(CV::PassStarted{std::string(version->substr(0, version->find(' '))), *mode})};
}

Told finished_manifest(Rest rest, bool was_skipped) {
  const std::optional<Task> task = read_task(rest);
  if (!task) return {};
  return {event_for<CV>(CV::ManifestApplied{.write = {*task}, .was_skipped = was_skipped})};
}

// From Go's quoting.
std::string unwrap(std::string_view quoted) {
  std::string text;
  for (std::size_t at = 0; at < quoted.size() && quoted[at] != '"'; ++at) {
    const bool is_escape = quoted[at] == '\\' && at + 1 < quoted.size();
    if (is_escape) ++at;
    text += is_escape && quoted[at] == 'n' ? '\n' : quoted[at];
  }
  return text;
}

Told events_in(Rest rest) {
  if (rest.skip("apply: ") || rest.skip("Running sync ")) return started_pass(rest);
  if (rest.skip("Done syncing for ")) return finished_manifest(rest, false);
  if (rest.skip("Skipping ")) return finished_manifest(rest, true);
  if (rest.skip("Update error ")) return failed_manifests(rest.text());
  if (rest.skip("unable to synchronize image (waiting ") && rest.until("): "))
    return failed_pass(rest.text());
  // Other operators log this too, of other objects.
  if (rest.skip("Error syncing operator ") && rest.until(": ").value_or("").ends_with("/version"))
    return failed_pass(rest.text());
  if (rest.skip("Sync succeeded, transitioning from ")) return {event_for<CV>(CV::PassEnded{})};
  if (rest.skip("Work changed, transitioning from ") && rest.text().ends_with(" to Updating"))
    return {event_for<CV>(CV::PassStarted{.mode = Mode::updating})};
  if (rest.skip("ClusterVersionOperator ")) return {event_for<CV>(CV::ControllerRestarted{})};
  return {};
}

}  // namespace

std::vector<CV::ManifestFailed> refusals_in(std::string_view message) {
  std::vector<CV::ManifestFailed> refusals;
  for (Rest rest(message); rest.until("Could not update ");) {
    const std::optional<Task> task = read_task(rest);
    if (!task) continue;
    refusals.push_back({.write = {*task}});
    for (std::size_t error = 1; error < names(WriteError{}).size(); ++error) {
      if (rest.skip(": " + std::string(cause_of(static_cast<WriteError>(error)))))
        refusals.back().error = static_cast<WriteError>(error);
    }
    // " (*errors.StatusError: the server's own words)"
    if (rest.text().ends_with(')') && rest.skip(" (") && rest.until(": "))
      refusals.back().detail = rest.text().substr(0, rest.text().size() - 1);
  }
  return refusals;
}

Told parse_log_message(std::string_view text) {
  Rest rest(text);
  if (!rest.skip("\"Unhandled Error\" err=")) return events_in(rest);
  if (rest.skip("\"")) return events_in(Rest(unwrap(rest.text())));
  // klog writes a value of several lines between angle brackets, with a tab before each line.
  std::string block;
  for (rest.until("\n"); rest.skip("\t");)
    block += std::string(rest.until("\n").value_or("")) + '\n';
  return events_in(Rest(std::string_view(block).substr(0, block.size() - 1)));
}

}  // namespace recount::release
