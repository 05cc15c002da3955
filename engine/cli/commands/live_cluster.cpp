#include "engine/cli/commands/live_cluster.hpp"

#include <filesystem>
#include <utility>

#include <fmt/core.h>

#include <recount/error.hpp>

#include "engine/capture/recorder/discoverer.hpp"
#include "engine/capture/recorder/list_cluster.hpp"
#include "engine/cli/commands/kind_choice.hpp"
#include "engine/cli/commands/options.hpp"
#include "engine/cli/render/text.hpp"
#include "engine/kinds/built_in.hpp"

namespace recount::cli {
namespace {

// These mistakes are caught before the cluster is contacted.
void check_live_target(const Request& request) {
  if (std::error_code missing; std::filesystem::path(request.target).has_extension() &&
                               std::filesystem::exists(request.target, missing))
    throw UsageError(request.target + ": to read this file, put -f before it");
  const std::string kind = request.target.substr(0, request.target.find('/'));
  if (!kind.empty() && kind != "all" &&
      incident::Selection(kind, std::nullopt, {}).includes({.kind = "Secret"}))
    throw UsageError("Secrets are never read from a live cluster");
}

}  // namespace

capture::Kubectl::Options kubectl_options(const Request& request, bool will_watch) {
  // A user who waits for an answer is better served by a stated limit than by a slow list.
  const Duration timeout = parse_duration_option("--request-timeout", request.request_timeout)
                               .value_or(std::chrono::seconds(will_watch ? 90 : 30));
  if (timeout < std::chrono::seconds(1) || timeout > std::chrono::days(1))
    throw UsageError("--request-timeout must be between 1s and 24h");
  return {.context = request.context,
          .kubeconfig = request.kubeconfig,
          .space = request.space,
          .timeout = timeout,
          .may_use_service_account = will_watch};
}

void announce_cluster(const Request& request, const capture::Kubectl& kubectl) {
  request.live_cluster = {.context = kubectl.context(), .server = kubectl.server()};
  request.console.err << escape_for_terminal(fmt::format(
                             "Reading {}, {}.", request.live_cluster->description(),
                             kubectl.space().empty() ? "all namespaces"
                                                     : "the namespace " + kubectl.space()))
                      << '\n'
                      << std::flush;
}

// The lists are written under the default rules, whatever --rules says, as captures are.
std::unique_ptr<journal::Journal> read_live_cluster(const Request& request) {
  check_live_target(request);
  const capture::Kubectl kubectl(kubectl_options(request));
  announce_cluster(request, kubectl);
  const capture::AdapterRegistry adapters = kinds::built_in_adapters();
  const capture::ClusterAccess access{&kubectl, &adapters, hiding_for(request)};
  capture::ClusterLists lists = capture::list_cluster(
      access, capture::discover(kubectl), kinds_to_list(kinds_for(request), request.target));
  auto journal = std::make_unique<journal::Journal>(journal::make_temp_store(), "the cluster");
  capture::Recording recording(*journal, access, default_rules(request),
                               {.source = capture::CaptureType::dump});
  capture::write_cluster_lists(std::move(lists), recording);
  for (const std::string& warning : recording.stats().warnings) request.warn(warning);
  return journal;
}

JsonValue completed_answer(const Request& request, JsonValue answer) {
  if (const auto& cluster = request.live_cluster)
    answer["cluster"] = {{"context", cluster->context}, {"server", cluster->server}};
  answer["warnings"] = request.warnings;
  return answer;
}

void print_answer(const Request& request, JsonValue answer) {
  print_json(request.console, completed_answer(request, std::move(answer)));
}

}  // namespace recount::cli
