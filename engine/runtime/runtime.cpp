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
#include "engine/runtime/failure_notes.hpp"
#include "engine/runtime/work_queue.hpp"

namespace recount {
namespace {

using core::EngineImpl;
using runtime::WorkQueue;

// The pass that this thread is running, if any. The engine calls a listener on the thread that made
// the change, so this is how the listener recognises a pass's own sends.
struct CurrentPass {
  const WorkQueue* queue = nullptr;
  Incarnation resource{};
};
thread_local CurrentPass current_pass;

Time monotonic_now() { return Time(std::chrono::steady_clock::now().time_since_epoch()); }

}  // namespace

// The engine calls the listeners while holding its own lock, and the listeners take `mutex_`. To
// avoid a deadlock, this class never calls the engine while holding `mutex_`.
class Runtime::Impl {
 public:
  Impl(Engine& engine, Options options) : engine_(&engine), options_(std::move(options)) {
    if (!options_.clock) options_.clock = monotonic_now;
  }

  ~Impl() {
    stop();
    for (const Controller& controller : controllers_) {
      if (controller.listener_id) EngineImpl::of(*engine_).remove_listener(*controller.listener_id);
    }
  }

  void add(const Definition& machine, const Tuning& tuning, Reconciler reconciler,
           Reconciler finalizer) {
    const std::scoped_lock setup(setup_mutex_);
    check_can_add(machine, tuning);
    if (machine.has_finalizer != static_cast<bool>(finalizer)) {
      throw UsageError(fmt::format(
          "{} {}", machine.name,
          finalizer ? "would be removed without its finalizer; add `static constexpr bool "
                      "has_finalizer = true;` to its machine"
                    : "has `has_finalizer`, so give `reconcile` a finalizer after the reconciler"));
    }
    Lock lock(mutex_);
    Controller& controller =
        controllers_.emplace_back(machine, tuning, std::move(reconciler), std::move(finalizer));
    lock.unlock();
    controller.listener_id = EngineImpl::of(*engine_).add_listener(
        [this, &controller](const core::Resource& resource, bool addressed) {
          const bool is_own_send = addressed && current_pass.queue == &controller.queue &&
                                   current_pass.resource == resource.incarnation;
          if (is_own_send || !controller.manages(resource)) return;
          const Lock listener_lock(mutex_);
          controller.wake(resource.incarnation);
        });
  }

  void wake(Incarnation incarnation) {
    EngineImpl::of(*engine_).read([&](const core::StateStore& state_store) {
      const core::Resource* resource = state_store.find(incarnation);
      const Lock lock(mutex_);
      for (Controller& controller : controllers_) {
        if (resource != nullptr && controller.manages(*resource)) controller.wake(incarnation);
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
            [this, &controller](const std::stop_token& stop) { run_worker(controller, stop); });
      }
    }
  }

  void stop() {
    const std::scoped_lock setup(setup_mutex_);
    for (std::jthread& worker : workers_) worker.request_stop();
    workers_.clear();
  }

  std::size_t run_until_idle() {
    constexpr std::size_t max_passes = 10'000;
    std::map<Incarnation, std::size_t> passes_by_resource;
    std::size_t passes = 0;
    Lock lock(mutex_);
    for (bool busy = true; std::exchange(busy, false);) {
      for (Controller& controller : controllers_) {
        const std::optional<Incarnation> key = controller.queue.take(options_.clock());
        if (!key) continue;
        busy = true;
        ++passes;
        const Name name = run_pass(controller, *key, {}, lock);
        if (++passes_by_resource[*key] < max_passes) continue;
        throw UsageError(
            fmt::format("{} has had {} passes with no time passing, and keeps asking for more",
                        to_string(name), max_passes));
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
    Counters counters;
    for (const Controller& controller : controllers_) {
      counters.passes += controller.counters.passes;
      counters.failures += controller.counters.failures;
      counters.conflicts += controller.counters.conflicts;
      counters.queued += controller.queue.queued();
      counters.delayed += controller.queue.delayed();
    }
    return counters;
  }

  MetricSet metrics() const {
    MetricSet metrics;
    const Lock lock(mutex_);
    for (const Controller& controller : controllers_) {
      const MetricSet::Labels labels{{"kind", controller.kind()},
                                     {"reconciler", controller.tuning.name}};
      const auto add = [&](const MetricSet::Family& family, std::uint64_t value) {
        metrics.add_sample(family, labels, static_cast<double>(value));
      };
      add({"recount_pass_failures_total", "counter", "Passes that threw."},
          controller.counters.failures);
      add({"recount_pass_conflicts_total", "counter", "Passes that ended in a conflict."},
          controller.counters.conflicts);
      add({"recount_queue_depth", "gauge", "Resources that are waiting for a worker."},
          controller.queue.queued());
      add({"recount_queue_delayed", "gauge", "Resources that are waiting for a delay to end."},
          controller.queue.delayed());
      add({"recount_failing_resources", "gauge", "Resources whose last pass threw."},
          controller.failures_in_a_row.size());
      controller.durations.add_to(
          metrics, {"recount_pass_duration_seconds", "histogram", "How long a pass took."}, labels);
    }
    return metrics;
  }

 private:
  using Lock = std::unique_lock<std::mutex>;

  // One reconciler, with its queue.
  struct Controller {
    Controller(const Definition& managed_machine, const Tuning& initial_tuning, Reconciler function,
               Reconciler clean_up)
        : machine(&managed_machine),
          tuning(initial_tuning),
          reconciler(std::move(function)),
          finalizer(std::move(clean_up)),
          queue(tuning.backoff) {
      if (tuning.name.empty()) tuning.name = make_name(kind(), {}, {}).kind + "-reconciler";
    }

    [[nodiscard]] std::string kind() const {
      return tuning.kind.empty() ? std::string(machine->name) : tuning.kind;
    }

    [[nodiscard]] bool manages(const core::Resource& resource) const {
      return resource.machine == machine && is_of_kind(resource.name, tuning.kind);
    }

    void wake(Incarnation resource) {
      queue.add(resource);
      changed.notify_one();
    }

    const Definition* machine;
    Tuning tuning;
    Reconciler reconciler;
    Reconciler finalizer;
    WorkQueue queue;
    Counters counters;  // It has only the totals.
    core::Histogram durations;
    std::map<Incarnation, std::uint64_t> failures_in_a_row;
    std::condition_variable_any changed;
    std::optional<EngineImpl::ListenerId> listener_id;
  };

  void check_can_add(const Definition& machine, const Tuning& tuning) const {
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

  void run_worker(Controller& controller, const std::stop_token& runtime_stop) {
    std::stop_source either;
    const auto request_stop = [&either] { either.request_stop(); };
    const std::stop_callback on_runtime_stop(runtime_stop, request_stop);
    const std::stop_callback on_term_end(EngineImpl::of(*engine_).term_ended(), request_stop);
    const std::stop_token stop = either.get_token();
    WorkQueue& queue = controller.queue;
    Lock lock(mutex_);
    while (!stop.stop_requested()) {
      const Time now = options_.clock();
      if (const std::optional<Incarnation> key = queue.take(now)) {
        // Wake another worker, to serve the rest of the queue and to wait for the next delayed
        // pass.
        controller.changed.notify_one();
        run_pass(controller, *key, stop, lock);
        continue;
      }
      const std::optional<Time> due = queue.next_due();
      controller.changed.wait_until(lock, stop,
                                    core::deadline_after(due ? *due - now : Duration::max()),
                                    [&] { return queue.queued() > 0 || queue.next_due() != due; });
    }
  }

  // Runs the reconciler or the finalizer, whichever the resource needs, and sets the name.
  Next reconcile_or_finalize(const Controller& controller, Incarnation key,
                             const std::stop_token& stop, Name& name) const {
    EngineImpl& impl = EngineImpl::of(*engine_);
    bool is_terminating = false;
    bool has_note = false;
    bool has_children = false;
    impl.read([&](const core::StateStore& state_store) {
      const core::Resource* resource = state_store.find(key);
      if (resource == nullptr) return Sequence::none;
      name = resource->name;
      const EngineImpl::Lifecycle lifecycle = impl.lifecycle_of(*resource);
      is_terminating = lifecycle.is_terminating;
      has_note = !lifecycle.failure.empty();
      has_children = resource->child_count() > 0;
      return is_terminating ? state_store.head : Sequence::none;
    });
    const detail::Ref ref{.engine = engine_, .incarnation = key};
    const Reconciler& function = is_terminating ? controller.finalizer : controller.reconciler;
    const bool waits = is_terminating && has_children;
    const Next next = function && !waits ? function(ref, stop) : Next::done();
    if (is_terminating && !waits && !next.delay && !next.backs_off) {
      const Outcome removed = AnyHandle(ref).remove();
      if (removed != Outcome::gone) removed.check();
    } else if (has_note) {
      runtime::note_recovery(impl, key);
    }
    return next;
  }

  // Runs one pass, and releases the lock meanwhile. Returns the resource's name, which is empty if
  // the resource could not be read.
  Name run_pass(Controller& controller, Incarnation key, const std::stop_token& stop, Lock& lock) {
    const auto earlier = controller.failures_in_a_row.find(key);
    std::uint64_t failures = earlier != controller.failures_in_a_row.end() ? earlier->second : 0;
    lock.unlock();
    Failure failure;
    Next next = Next::backoff();
    bool ended_in_conflict = false;
    current_pass = {.queue = &controller.queue, .resource = key};
    const std::string_view outer_actor = std::exchange(core::thread_actor, controller.tuning.name);
    const auto began = std::chrono::steady_clock::now();
    try {
      next = reconcile_or_finalize(controller, key, stop, failure.name);
      failures = 0;
    } catch (const Deposed&) {  // NOLINT(bugprone-empty-catch): the next leader repeats the pass
    } catch (...) {
      describe_exception(failure);
      ended_in_conflict = !failure.exception;
    }
    controller.durations.observe(std::chrono::steady_clock::now() - began);
    if (failure.exception)
      runtime::note_failure(EngineImpl::of(*engine_), key, failure.what, ++failures);
    core::thread_actor = outer_actor;
    current_pass = {};
    lock.lock();
    controller.failures_in_a_row.erase(key);
    if (failures > 0) controller.failures_in_a_row.emplace(key, failures);
    failure.in_a_row = controller.queue.finish(key, next, options_.clock());
    controller.changed.notify_one();
    ++controller.counters.passes;
    if (ended_in_conflict) ++controller.counters.conflicts;
    if (failure.exception) {
      ++controller.counters.failures;
      lock.unlock();
      report_failure(failure);
      lock.lock();
    }
    return failure.name;
  }

  // Fills in `failure` from the exception that is being handled. Leaves it empty for a conflict or
  // a removed resource, which are not failures.
  static void describe_exception(Failure& failure) {
    try {
      throw;
    } catch (const OutcomeError& error) {
      if (error.code() != Outcome::refused) return;
      failure.what = error.what();
    } catch (const std::exception& error) {
      failure.what = error.what();
    } catch (...) {
      failure.what = "the reconciler threw something that is not a std::exception";
    }
    failure.exception = std::current_exception();
  }

  void report_failure(const Failure& failure) const {
    try {
      if (options_.on_failure) options_.on_failure(failure);
    } catch (...) {  // NOLINT(bugprone-empty-catch): there is nowhere else to report it
    }
  }

  Engine* engine_;
  Options options_;
  std::mutex setup_mutex_;    // Guards `workers_`, and serialises the adding of reconcilers.
  mutable std::mutex mutex_;  // Guards `controllers_`, with their queues and counters.
  std::list<Controller> controllers_;
  std::vector<std::jthread> workers_;
};

Runtime::Runtime(Engine& engine, Options options)
    : impl_(std::make_unique<Impl>(engine, std::move(options))) {}
Runtime::~Runtime() = default;

void Runtime::add(const Definition& machine, const Tuning& tuning, Reconciler reconciler,
                  Reconciler finalizer) {
  impl_->add(machine, tuning, std::move(reconciler), std::move(finalizer));
}

void Runtime::wake(const AnyHandle& resource) { impl_->wake(resource.incarnation()); }
void Runtime::start() { impl_->start(); }
void Runtime::stop() { impl_->stop(); }
std::size_t Runtime::run_until_idle() { return impl_->run_until_idle(); }
std::optional<Time> Runtime::next_due() const { return impl_->next_due(); }
Runtime::Counters Runtime::counters() const { return impl_->counters(); }
MetricSet Runtime::metrics() const { return impl_->metrics(); }

}  // namespace recount
