#include "engine/capture/recorder/kubectl.hpp"

#include <algorithm>
#include <cctype>
#include <ranges>
#include <system_error>

#include <fmt/core.h>

#include <recount/error.hpp>

#include "engine/capture/kube/object.hpp"
#include "engine/capture/redaction/credentials.hpp"

namespace recount::capture {
namespace {

std::vector<std::string> split(std::string_view text, std::string_view separators) {
  std::vector<std::string> pieces;
  for (std::size_t start = text.find_first_not_of(separators); start < text.size();) {
    const std::size_t end = text.find_first_of(separators, start);
    pieces.emplace_back(text.substr(start, end - start));
    start = text.find_first_not_of(separators, end);
  }
  return pieces;
}

std::string percent_encoded(std::string_view text) {
  std::string encoded;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    encoded += std::isalnum(byte) != 0 || letter == '-' ? std::string(1, letter)
                                                        : fmt::format("%{:02X}", byte);
  }
  return encoded;
}

// Parses one row of `kubectl api-resources`. A cell may be empty, so each cell is found by the
// column at which its heading starts.
ServedKind parse_kind_row(std::string_view row, std::string_view headings) {
  const auto cell = [&](std::string_view heading) -> std::string {
    const std::size_t start = headings.find(heading);
    return start < row.size() ? std::string(row.substr(start, row.find(' ', start) - start)) : "";
  };
  return {.api_version = cell("APIVERSION"),
          .kind = cell("KIND"),
          .plural = cell("NAME"),
          .is_namespaced = cell("NAMESPACED") == "true",
          .short_names = split(cell("SHORTNAMES"), ","),
          .categories = split(cell("CATEGORIES"), ",")};
}

}  // namespace

Name ServedKind::name() const { return {.group = group_of(api_version), .kind = kind}; }

std::string ServedKind::qualified_plural() const {
  const std::string group = group_of(api_version);
  return group.empty() ? plural : plural + '.' + group;
}

Kubectl::Kubectl(Options options) : options_(std::move(options)) {
  if (!options_.context) {
    const auto lines = split(run({"config", "current-context"})->out, "\n");
    if (!lines.empty()) options_.context = lines.front();
  }
  server_ =
      run({"config", "view", "--minify", "--output=jsonpath={.clusters[0].cluster.server}"})->out;
  // The address is stored and printed, so drop a login in it. The rest identifies the cluster, even
  // if it looks random.
  const std::size_t host = server_.find("://");
  if (const std::size_t at = server_.rfind('@'); at != std::string::npos && host < at)
    server_.erase(host + 3, at - host - 2);
}

// The exit status is ignored. kubectl fails if any one API is down, which is common in an incident,
// but it still prints the other APIs.
std::vector<ServedKind> Kubectl::served_kinds() const {
  const auto answer = run({"api-resources", "--verbs=list,watch", "--output=wide"});
  const std::vector<std::string> rows = split(answer->out, "\n");
  std::vector<ServedKind> kinds;
  for (const std::string& row : rows | std::views::drop(1)) {
    if (ServedKind kind = parse_kind_row(row, rows.front()); !kind.api_version.empty())
      kinds.push_back(std::move(kind));
  }
  if (!kinds.empty()) return kinds;
  throw IoError("kubectl cannot tell which kinds the cluster has: " + error_message(*answer));
}

std::unique_ptr<Subprocess> Kubectl::get(
    const ServedKind& kind, const std::vector<std::pair<std::string, std::string>>& query) const {
  std::string path = (kind.name().group.empty() ? "/api/" : "/apis/") + kind.api_version;
  if (kind.is_namespaced && !space().empty()) path += "/namespaces/" + percent_encoded(space());
  path += '/' + kind.plural;
  for (char separator = '?'; const auto& [key, value] : query) {
    if (!value.empty()) path += std::exchange(separator, '&') + key + '=' + percent_encoded(value);
  }
  return start({"get", "--raw", path});
}

std::string Kubectl::error_message(const Subprocess& process) {
  const std::vector<std::string> lines = split(process.err, "\r\n");
  return lines.empty() ? "kubectl gave no answer" : without_credentials(lines.back());
}

std::unique_ptr<Subprocess> Kubectl::start(std::vector<std::string> arguments) const try {
  arguments.insert(arguments.begin(), "kubectl");
  if (options_.context) arguments.push_back("--context=" + *options_.context);
  if (options_.kubeconfig) arguments.push_back("--kubeconfig=" + *options_.kubeconfig);
  // Without these settings, kubectl takes 45 s to notice a server that hangs, and the recorded gap
  // would start that much too late.
  return std::make_unique<Subprocess>(std::move(arguments),
                                      std::vector<std::string>{"HTTP2_READ_IDLE_TIMEOUT_SECONDS=5",
                                                               "HTTP2_PING_TIMEOUT_SECONDS=5"});
} catch (const std::system_error& error) {
  throw IoError(error.code() == std::errc::no_such_file_or_directory
                    ? "kubectl is not on the PATH; a cluster is read through it, so install it"
                    : "kubectl cannot be started: " + error.code().message());
}

std::unique_ptr<Subprocess> Kubectl::run(std::vector<std::string> arguments) const {
  constexpr std::chrono::milliseconds poll_interval(20);
  auto process = start(std::move(arguments));
  const auto limit = std::chrono::steady_clock::now() + request_timeout;
  while (!process->read().has_value() && std::chrono::steady_clock::now() < limit)
    Subprocess::await(std::array<const Subprocess*, 1>{process.get()}, poll_interval);
  return process;
}

}  // namespace recount::capture
