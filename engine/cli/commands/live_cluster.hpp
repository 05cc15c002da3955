#pragma once

// Reads the cluster of the kubeconfig's context, for a question that was given no -f.

#include <memory>

#include "engine/capture/recorder/kubectl.hpp"
#include "engine/cli/commands/commands.hpp"
#include "engine/cli/render/json_output.hpp"
#include "journal/journal.hpp"

namespace recount::cli {

// What --context, --kubeconfig, --namespace and --request-timeout say.
[[nodiscard]] capture::Kubectl::Options kubectl_options(const Request& request,
                                                        bool will_watch = false);
// Says on standard error which cluster is about to be read.
void announce_cluster(const Request& request, const capture::Kubectl& kubectl);

// Lists the cluster into a temporary journal, and sets `request.live_cluster`.
[[nodiscard]] std::unique_ptr<journal::Journal> read_live_cluster(const Request& request);

// Prints a JSON answer with the request's warnings, and with the member "cluster" if a live cluster
// was read.
void print_answer(const Request& request, JsonValue answer);
// Returns the object that `print_answer` would print.
[[nodiscard]] JsonValue completed_answer(const Request& request, JsonValue answer);

}  // namespace recount::cli
