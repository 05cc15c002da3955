#include <recount/runtime.hpp>

#include <algorithm>
#include <condition_variable>
#include <list>
#include <map>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "engine/core/write/engine_impl.hpp"
#include "engine/runtime/work_queue.hpp"

namespace recount {
namespace {

using core::EngineImpl;
using runtime::WorkQueue;

// The pass that this thread is in.
struct Running {
  const WorkQueue* queue = nullptr;
  Incarnation resource{};
};
thread_local Running running;

Time monotonic_now() { return Time(std::chrono::steady_clock::now().time_since_epoch()); }

}  // namespace

// The engine calls in with its own lock held, so the engine is never called with this one held.
class Runtime::Parts {
 public:
  Parts(Engine& engine, Options options) : engine_(&engine), options_(std::move(options)) {
    if (!options_.clock) options_.clock = monotonic_now;
  }

  ~Parts() {
    stop();
    for (const Controller& controller : controllers_) {
      if (controller.listening) EngineImpl::of(*engine_).stop_listening(*controller.listening);
    }
  }

  void add(const Definition& machine, const Tuning& tuning, Reconciler reconciler) {
    const std::scoped_lock setup(setup_mutex_);
    check_addition(machine, tuning);
    Lock lock(mutex_);
    Controller& controller = controllers_.emplace_back(machine, tuning, std::move(reconciler));
    lock.unlock();
    controller.listening = EngineImpl::of(*engine_).listen(
        [this, &controller](const core::Resource& resource, bool addressed) {
          const bool own = addressed && running.queue == &controller.queue &&
                           running.resource == resource.incarnation;
          if (own || !controller.takes(resource)) return;
          const Lock held(mutex_);
          controller.wake(resource.incarnation);
        });
  }

  void wake(Incarnation incarnation) {
    EngineImpl::of(*engine_).read([&](const core::StateStore& state_store) {
      const core::Resource* resource = state_store.find(incarnation);
      const Lock lock(mutex_);
      for (Controller& controller : controllers_) {
        if (resource != nullptr && controller.takes(*resource)) controller.wake(incarnation);
      }
      return Sequence::none;
    });
  }

  void start() {
    const std::scoped_lock setup(setup_mutex_);
    if (!workers_.empty()) return;
    for (Controller& controller : controllers_) {
      for (std::size_t worker = 0; worker < controller.tuning.workers; ++worker) {
        workers_.emplace_back(
            [this, &controller](const std::stop_token& stop) { work(controller, stop); });
      }
    }
  }

  void stop() {
    const std::scoped_lock setup(setup_mutex_);
    for (std::jthread& worker : workers_) worker.request_stop();
    workers_.clear();
  }

  std::size_t run_until_idle() {
    constexpr std::size_t restless = 10'000;
    std::map<Incarnation, std::size_t> turns;
    std::size_t passes = 0;
    Lock lock(mutex_);
    for (bool busy = true; std::exchange(busy, false);) {
      for (Controller& controller : controllers_) {
        const std::optional<Incarnation> key = controller.queue.take(options_.clock());
        if (!key) continue;
        busy = true;
        ++passes;
        const Name name = run(controller, *key, {}, lock);
        if (++turns[*key] < restless) continue;
        throw UsageError(
            fmt::format("{} has had {} passes with no time passing, and still wants more",
                        to_string(name), restless));
      }
    }
    return passes;
  }

  std::optional<Time> next_due() const {
    const Lock lock(mutex_);
    std::optional<Time> earliest;
    for (const Controller& controller : controllers_) {
      const std::optional<Time> due = controller.queue.next_due();
      if (due && (!earliest || due < earliest)) earliest = due;
    }
    return earliest;
  }

  Counters counters() const {
    const Lock lock(mutex_);
    Counters counters = counters_;
    for (const Controller& controller : controllers_) {
      counters.queued += controller.queue.queued();
      counters.delayed += controller.queue.delayed();
    }
    return counters;
  }

 private:
  using Lock = std::unique_lock<std::mutex>;

  struct Controller {
    Controller(const Definition& its_machine, const Tuning& its_tuning, Reconciler its_reconciler)
        : machine(&its_machine),
          tuning(its_tuning),

          reconciler(std::move(its_reconciler)),
          queue(tuning.backoff) {}

    [[nodiscard]] bool takes(const core::Resource& resource) const {
      return resource.machine == machine && is_of_kind(resource.name, tuning.kind);
    }

    void wake(Incarnation resource) {
      queue.add(resource);
      changed.notify_one();
    }

    const Definition* machine;
    Tuning tuning;
    Reconciler reconciler;
    WorkQueue queue;
    std::condition_variable_any changed;
    std::optional<EngineImpl::Listening> listening;
  };

  void check_addition(const Definition& machine, const Tuning& tuning) const {
    if (!workers_.empty()) throw UsageError("add every reconciler before the runtime is started");
    if (tuning.workers == 0) throw UsageError("a reconciler needs at least one worker");
    if (EngineImpl::of(*engine_).rules().find(machine.name) != &machine) {
      throw UsageError(fmt::format("{} is not among the engine's rules; add it to Rules::of<...>()",
                                   machine.name));
    }
    for (const Controller& other : controllers_) {
      const std::string& kind = other.tuning.kind;
      if (other.machine == &machine && (is_of_kind(make_name(kind, {}, {}), tuning.kind) ||
                                        is_of_kind(make_name(tuning.kind, {}, {}), kind))) {
        throw UsageError(
            fmt::format("{} has a reconciler already", kind.empty() ? machine.name : kind));
      }
    }
  }

  void work(Controller& controller, const std::stop_token& stop) {
    WorkQueue& queue = controller.queue;
    Lock lock(mutex_);
    while (!stop.stop_requested()) {
      const Time now = options_.clock();
      if (const std::optional<Incarnation> key = queue.take(now)) {
        // Another worker must take over the rest of the queue, or the wait for the next delay.
        controller.changed.notify_one();
        run(controller, *key, stop, lock);
        continue;
      }
      const std::optional<Time> due = queue.next_due();
      controller.changed.wait_until(lock, stop,
                                    core::deadline_after(due ? *due - now : Duration::max()),
                                    [&] { return queue.queued() > 0 || queue.next_due() != due; });
    }
  }

  // Returns the resource's name, if it got that far.
  Name run(Controller& controller, Incarnation key, const std::stop_token& stop, Lock& lock) {
    lock.unlock();
    Failure failure;
    Next next = Next::backoff();
    bool overtaken = false;
    running = {.queue = &controller.queue, .resource = key};
    try {
      next = controller.reconciler({.engine = engine_, .incarnation = key}, stop, failure.name);
    } catch (...) {
      describe_exception(failure);
      overtaken = !failure.exception;
    }
    running = {};
    lock.lock();
    failure.in_a_row = controller.queue.finish(key, next, options_.clock());
    controller.changed.notify_one();
    ++counters_.passes;
    if (overtaken) ++counters_.conflicts;
    if (failure.exception) {
      ++counters_.failures;
      lock.unlock();
      report(failure);
      lock.lock();
    }
    return failure.name;
  }

  static void describe_exception(Failure& failure) {
    try {
      throw;
    } catch (const OutcomeError& error) {
      if (error.code() != Outcome::refused) return;
      failure.what = error.what();
    } catch (const std::exception& error) {
      failure.what = error.what();
    } catch (...) {
      failure.what = "it threw what is no std::exception";
    }
    failure.exception = std::current_exception();
  }

  void report(const Failure& failure) const {
    try {
      if (options_.on_failure) options_.on_failure(failure);
    } catch (...) {  // NOLINT(bugprone-empty-catch): there is nobody left to tell
    }
  }

  Engine* engine_;
  Options options_;
  std::mutex setup_mutex_;  // for the workers, and for adding to the controllers
  mutable std::mutex mutex_;
  std::list<Controller> controllers_;
  Counters counters_;
  std::vector<std::jthread> workers_;
};

Runtime::Runtime(Engine& engine, Options options)
    : parts_(std::make_unique<Parts>(engine, std::move(options))) {}
Runtime::~Runtime() = default;

void Runtime::add(const Definition& machine, const Tuning& tuning, Reconciler reconciler) {
  parts_->add(machine, tuning, std::move(reconciler));
}

void Runtime::wake(const AnyHandle& resource) { parts_->wake(resource.incarnation()); }
void Runtime::start() { parts_->start(); }
void Runtime::stop() { parts_->stop(); }
std::size_t Runtime::run_until_idle() { return parts_->run_until_idle(); }
std::optional<Time> Runtime::next_due() const { return parts_->next_due(); }
Runtime::Counters Runtime::counters() const { return parts_->counters(); }

}  // namespace recount
