#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <stop_token>
#include <string>
#include <thread>

#include <recount/engine.hpp>

#include "engine/core/writer.hpp"

namespace recount::core {

// Makes a writer's records durable, one commit at a time. Whoever must wait does the commit itself
// if none is under way, which spares a lone sender two changes of thread; what is written meanwhile
// shares the next one. A thread of its own commits what nobody waits for.
class Committer {
 public:
  using Deadline = std::chrono::steady_clock::time_point;
  // Takes all that has been written. Its argument asks for a snapshot.
  using Source = std::function<Parcel(bool)>;

  // All that the journal holds must be durable.
  Committer(journal::Journal& journal, Source source);

  [[nodiscard]] Sequence durable() const { return durable_; }
  // Has a commit made soon. Unlike the calls below, it is safe under the source's lock.
  void request();

  // Returns once the records up to `through`, which must have been written, are durable.
  void await(Sequence through);
  void commit_with_snapshot();
  // Returns whether a record beyond `seen` became durable in time.
  bool await_news(Sequence seen, Deadline deadline, const std::stop_token& stop);

  // Commits what is left and closes the journal. Nothing may be written afterwards.
  void close();
  // From now on, `check` and all that waits throw OutcomeUnknown.
  void fail(const std::string& cause);
  void check() const;

  // Fills in those that are about commits.
  void count(Counters& counters) const;

 private:
  using Lock = std::unique_lock<std::mutex>;

  void lead(Lock& lock, bool with_snapshot);
  void serve(const std::stop_token& stop);

  journal::Journal* journal_;
  Source source_;
  std::atomic<Sequence> durable_;
  std::atomic<bool> failed_ = false;
  std::string failure_;  // written once, before `failed_`

  mutable std::mutex mutex_;
  std::condition_variable finished_;
  std::condition_variable_any news_;
  std::condition_variable_any wanted_;
  bool busy_ = false;
  bool requested_ = false;
  bool closed_ = false;
  Counters counters_;
  std::jthread thread_;
};

// Duration::max() from now is still a time that the standard library can wait for.
[[nodiscard]] Committer::Deadline deadline_after(Duration timeout);

}  // namespace recount::core
