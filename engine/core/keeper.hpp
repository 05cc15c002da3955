#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include <recount/journal/journal.hpp>

namespace recount::core {

// Packs frames and stores snapshots on a thread of its own, so that no sender waits for either.
class Keeper {
 public:
  // After a failure it does no more.
  Keeper(journal::Journal& journal, std::function<void(const std::string&)> on_failure);

  // After a commit. A snapshot replaces one that is still waiting.
  void note(Sequence durable, std::optional<journal::Snapshot> snapshot);
  // Returns once it has done all that it was told of.
  void catch_up();

 private:
  using Lock = std::unique_lock<std::mutex>;

  [[nodiscard]] bool has_work() const;
  void serve(const std::stop_token& stop);

  journal::Journal* journal_;
  std::function<void(const std::string&)> on_failure_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  Sequence durable_;
  std::optional<journal::Snapshot> snapshot_;
  bool busy_ = false;
  bool failed_ = false;
  std::jthread thread_;
};

}  // namespace recount::core
