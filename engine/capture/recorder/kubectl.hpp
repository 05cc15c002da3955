#pragma once

// Reads a live cluster by running the user's kubectl, which takes care of authentication.

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <recount/name.hpp>

#include "engine/capture/recorder/subprocess.hpp"

namespace recount::capture {

// A kind that the cluster can list and watch.
struct ServedKind {
  std::string api_version;
  std::string kind;
  std::string plural;
  bool is_namespaced = false;
  std::vector<std::string> short_names;
  std::vector<std::string> categories;

  // A Name that has only the group and the kind.
  [[nodiscard]] Name name() const;
  // The name by which kubectl knows the kind, such as "deployments.apps".
  [[nodiscard]] std::string qualified_plural() const;
};

// Runs kubectl, and only with commands that read. Every function that runs kubectl throws IoError
// if it cannot be started.
class Kubectl {
 public:
  struct Options {
    std::optional<std::string> context;
    std::optional<std::string> kubeconfig;
    std::optional<std::string> space;  // the namespace; all namespaces if unset
  };

  static constexpr std::chrono::seconds request_timeout{90};

  // If `options` names no context, pins the current one, so that a later `kubectl config
  // use-context` does not switch the cluster.
  explicit Kubectl(Options options);

  // The address of the API server. It is empty inside a Pod, where kubectl needs no configuration.
  [[nodiscard]] const std::string& server() const { return server_; }
  [[nodiscard]] std::string space() const { return options_.space.value_or(""); }

  // Throws IoError if the cluster reports no kinds at all.
  [[nodiscard]] std::vector<ServedKind> served_kinds() const;
  // Starts a request to list or watch the kind, and does not wait for it. Query parameters with an
  // empty value are left out.
  [[nodiscard]] std::unique_ptr<Subprocess> get(
      const ServedKind& kind, const std::vector<std::pair<std::string, std::string>>& query) const;

  // The last line that kubectl wrote to standard error, which holds its error message.
  [[nodiscard]] static std::string error_message(const Subprocess& process);

 private:
  [[nodiscard]] std::unique_ptr<Subprocess> start(std::vector<std::string> arguments) const;
  // Starts kubectl, and waits until it exits or `request_timeout` has passed.
  [[nodiscard]] std::unique_ptr<Subprocess> run(std::vector<std::string> arguments) const;

  Options options_;
  std::string server_;
};

}  // namespace recount::capture
