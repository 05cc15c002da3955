#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <recount/name.hpp>

#include "engine/capture/recorder/subprocess.hpp"

namespace recount::capture {

// A kind that a cluster can list and watch.
struct ServedKind {
  std::string api_version;
  std::string kind;
  std::string plural;
  bool is_namespaced = false;
  std::vector<std::string> short_names;
  std::vector<std::string> categories;

  // With no namespace and no name.
  [[nodiscard]] Name name() const;
  // "deployments.apps"
  [[nodiscard]] std::string qualified_plural() const;
};

// The user's own kubectl, asked only to read. All its failures to start are IoError.
class Kubectl {
 public:
  struct Options {
    std::optional<std::string> context;
    std::optional<std::string> kubeconfig;
    std::optional<std::string> space;  // the default is all
  };

  static constexpr std::chrono::seconds request_timeout{90};  // for one answer

  // Keeps to the context that is current now, whichever the user turns to later.
  explicit Kubectl(Options options);

  // Its address. It is empty inside a Pod, which needs no configuration.
  [[nodiscard]] const std::string& server() const { return server_; }
  [[nodiscard]] std::string space() const { return options_.space.value_or(""); }

  // Throws IoError if the cluster names none.
  [[nodiscard]] std::vector<ServedKind> served_kinds() const;
  [[nodiscard]] std::unique_ptr<Subprocess> get(
      const ServedKind& kind, const std::vector<std::pair<std::string, std::string>>& query) const;

  // The last thing that it said, which is its error.
  [[nodiscard]] static std::string error_message(const Subprocess& process);

 private:
  [[nodiscard]] std::unique_ptr<Subprocess> start(std::vector<std::string> arguments) const;
  [[nodiscard]] std::unique_ptr<Subprocess> run(std::vector<std::string> arguments) const;

  Options options_;
  std::string server_;
};

}  // namespace recount::capture
