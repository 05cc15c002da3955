#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/capture/kube/observation.hpp"
#include "engine/capture/recorder/kubectl.hpp"
#include "engine/capture/syntax/json.hpp"

namespace recount::capture {

// Lists one kind, watches it from there, and lists it again whenever it has lost its place.
class Watcher {
 public:
  // What one step brought, in this order. The observations have no times yet.
  struct Update {
    std::optional<std::vector<Observation>> list;
    std::vector<Observation> changes;
    std::optional<std::string> failure;  // from here until the next list, changes are missed
    bool is_forbidden = false;           // by the first list, or the first watch
  };

  // `kubectl` must outlive it.
  Watcher(const Kubectl& kubectl, ServedKind kind) : kubectl_(&kubectl), kind_(std::move(kind)) {}

  [[nodiscard]] const ServedKind& kind() const { return kind_; }
  // Null between two requests.
  [[nodiscard]] const Subprocess* process() const { return process_.get(); }

  // Never waits.
  [[nodiscard]] Update step();
  void restart();
  // Cuts short the pause after a failure.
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
  JsonParser parser_;
  std::unique_ptr<Subprocess> process_;
  Clock::time_point started_;  // or when the next request is due
  Clock::duration backoff_{};  // after the last failure
  std::string version_;        // that a watch goes on from
  bool has_watched_ = false;
  std::string next_page_;
  std::vector<Observation> listed_;  // on the pages so far
};

}  // namespace recount::capture
