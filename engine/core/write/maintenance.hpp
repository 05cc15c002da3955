#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "journal/journal.hpp"

namespace recount::core {

// Packs frames, stores snapshots and prunes, on a thread of its own, so that no sender waits.
class Maintenance {
 public:
  // After a failure it does no more.
  // `retain` is called after each snapshot, once all is packed.
  Maintenance(journal::Journal& journal, std::function<void()> retain,
              std::function<void(const std::string&)> on_failure);

  // After a commit. A snapshot replaces one that is still waiting.
  void note(Sequence durable, std::optional<journal::Snapshot> snapshot);
  // Returns once it has done all that it was told of.
  void catch_up();

 private:
  using Lock = std::unique_lock<std::mutex>;

  [[nodiscard]] bool has_work() const;
  void serve(const std::stop_token& stop);

  journal::Journal* journal_;
  std::function<void()> retain_;
  std::function<void(const std::string&)> on_failure_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  Sequence durable_;
  std::optional<journal::Snapshot> snapshot_;
  bool may_prune_ = false;
  bool busy_ = false;
  bool failed_ = false;
  std::jthread thread_;
};

}  // namespace recount::core
