#pragma once

// Runs the jobs of an import on several threads, with the result of running them one by one.

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace recount::capture {

// The thread that submits the jobs also runs them while it waits. Further threads start only when
// several jobs are waiting, so a small import starts none. A job stays on one thread where it can,
// because moving its data to another core costs about as much as parsing it.
class Pipeline {
 public:
  // The three stages of a job run one after another, each on any thread.
  class Job {
   public:
    virtual ~Job() = default;

    // Runs beside any stage of any other job.
    virtual void prepare() = 0;
    // Runs for one job at a time, in the order of submission.
    virtual void apply() = 0;
    // Also runs for one job at a time and in order, but beside the `apply` of later jobs. It may
    // wait for the disk, so `apply` should free all that `store` does not need.
    virtual void store() {}
  };

  struct SizedJob {
    std::unique_ptr<Job> job;
    std::size_t bytes = 0;  // the size of its input
  };

  // The size at which a job is large enough that passing it to another thread costs little.
  static constexpr std::size_t bytes_per_job = 128U << 10U;

  // `threads` includes the calling thread, which is the only one that may use the pipeline.
  explicit Pipeline(std::size_t threads);
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  ~Pipeline();

  // Calls `produce`, and returns when all the jobs that it has submitted have ended. If a stage
  // throws, the earlier jobs are completed, the later ones are dropped, and the exception is thrown
  // here. An exception from `produce` is thrown only if every submitted job has succeeded.
  void run(const std::function<void()>& produce);
  // Only `produce` may call the next two. They wait until the unfinished jobs are small enough
  // together, so no job follows a very large one until that has been applied.
  void submit(SizedJob job);
  // Submits what `source` returns, until it returns no job. The threads take turns to call it, so
  // that each can go on with the job that it has made.
  void pull(const std::function<SizedJob()>& source);

 private:
  enum class Stage : std::uint8_t { prepare, apply, store };
  struct Slot {
    std::unique_ptr<Job> job;
    std::size_t bytes = 0;
    Stage stage = Stage::prepare;
    std::thread::id thread;  // the last one to work on it, if any has
    bool is_running = false;
    std::exception_ptr error;
  };
  using Lock = std::unique_lock<std::mutex>;

  void add(SizedJob job, std::thread::id thread);
  void start_worker();
  [[nodiscard]] bool has_room() const;
  [[nodiscard]] Slot* next_to_run(bool may_store, bool may_take_over);
  // Runs one stage or calls the source, or else waits until something changes.
  void step(Lock& lock, bool may_store);
  void run_stage(Slot& slot, Lock& lock);
  void call_source(Lock& lock);
  void work();
  void finish(Lock& lock);
  void throw_if_failed(Lock& lock);

  std::size_t threads_;
  std::thread::id caller_ = std::this_thread::get_id();
  std::mutex mutex_;  // guards all that follows
  std::condition_variable changed_;
  std::deque<Slot> slots_;  // the unfinished jobs, in order
  std::size_t unapplied_bytes_ = 0;
  std::size_t unfinished_bytes_ = 0;
  const std::function<SizedJob()>* source_ = nullptr;
  std::exception_ptr source_error_;
  bool is_source_running_ = false;
  std::size_t idle_threads_ = 0;
  bool has_failed_ = false;
  bool is_stopping_ = false;
  std::vector<std::jthread> workers_;
};

}  // namespace recount::capture
