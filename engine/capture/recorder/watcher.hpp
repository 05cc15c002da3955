#pragma once

// The list-and-watch loop for one kind in a live cluster.

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/capture/adapter/kind_adapter.hpp"
#include "engine/capture/kube/observation.hpp"
#include "engine/capture/recorder/kubectl.hpp"
#include "engine/capture/redaction/redact.hpp"
#include "engine/capture/syntax/json.hpp"

namespace recount::capture {

// Lists one kind, and then watches it from the resourceVersion of that list. After any failure, it
// backs off and lists the kind again. It owns the kubectl process of the current request.
class Watcher {
 public:
  // The result of one `step`, to be handled in the order of the fields. The observations have no
  // times yet.
  struct Update {
    std::optional<std::vector<Observation>> list;
    std::vector<Observation> changes;
    // An error message. Changes are missed from this point until the next list.
    std::optional<std::string> failure;
    // Whether the failure is a Forbidden error from the first list or the first watch.
    bool is_forbidden = false;
  };

  // `kubectl` and `adapters` must outlive the watcher.
  Watcher(const Kubectl& kubectl, ServedKind kind, const AdapterRegistry& adapters, Hiding hiding)
      : kubectl_(&kubectl), kind_(std::move(kind)), adapters_(&adapters), hiding_(hiding) {}

  [[nodiscard]] const ServedKind& kind() const { return kind_; }
  // The kubectl process of the current request. Null between requests.
  [[nodiscard]] const Subprocess* process() const { return process_.get(); }

  // Starts the next request if it is due, or reads the output of the current one. Never blocks.
  [[nodiscard]] Update step();
  // Abandons the current request, so that the next request lists the kind again.
  void restart();
  // Ends the backoff after a failure early.
  void retry_now() {
    if (!process_) started_ = {};
  }

 private:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] bool is_watching() const { return !version_.empty(); }
  void request();
  void read_page(Update& update);
  void read_changes(Update& update);
  [[nodiscard]] Observation observation_of(Json object) const;

  const Kubectl* kubectl_;
  ServedKind kind_;
  const AdapterRegistry* adapters_;
  Hiding hiding_;
  JsonParser parser_;
  std::unique_ptr<Subprocess> process_;
  // When the current request started. Between requests, when the next one is due.
  Clock::time_point started_;
  Clock::duration backoff_{};  // the delay after the last failure
  std::string version_;        // the resourceVersion that the next watch resumes from
  bool has_watched_ = false;
  std::string next_page_;
  std::vector<Observation> listed_;  // the objects on the pages of the list so far
};

}  // namespace recount::capture
