#pragma once

// The Runtime, which runs a host's reconcilers. Machines are pure, so a reconciler does the work in
// the outside world, and reports the result by sending events.

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <utility>

#include <recount/engine.hpp>

namespace recount {

// A reconciler's result, which says when the resource should get its next pass. A change to the
// resource always causes a pass sooner.
struct [[nodiscard]] Next {
  // No pass until the resource is woken.
  static Next done() { return {}; }
  // Another pass after the delay.
  static Next after(Duration delay) { return {.delay = delay}; }
  // Another pass as soon as the resources that are already queued have had theirs.
  static Next again() { return after({}); }
  // Another pass after a delay that doubles with each consecutive backoff.
  static Next backoff() { return {.backs_off = true}; }

  std::optional<Duration> delay;
  bool backs_off = false;
};

// The first delay of `Next::backoff`, and the limit up to which the delay doubles.
struct Backoff {
  Duration first = std::chrono::milliseconds(5);
  Duration longest = std::chrono::minutes(5);
};

// One run of a reconciler for one resource. It holds a copy of the resource, taken at a durable
// version when the pass began. The pass's own sends update `version`, and leave the rest of the
// copy as it was. A Pass is valid only during the reconciler's call, and has no lock.
template <class Kind>
class Pass : public View<Kind> {
 public:
  Pass(View<Kind> view, Engine& owner, std::stop_token stop_token)
      : View<Kind>(std::move(view)), engine(owner), stop(std::move(stop_token)) {}

  // Sends an event to the resource, provided that nobody else has sent it one since the pass began.
  // Use it to record an intent before doing the work. Blocks until the outcome is durable. Throws
  // OutcomeError, which ends the pass, on a conflict, on a refusal, or if the resource has been
  // removed. It also throws whatever `Handle::send` throws.
  template <class Event>
  void send(const Event& event) {
    const Outcome outcome = this->handle.send(event, {.expected_version = this->version});
    outcome.check();
    if (outcome == Outcome::applied) this->version = outcome.sequence;
  }

  // Like `send`, but conflicts only if the spec changed during the pass. Use it for the result of
  // work that has already been done. To record a fact even if the spec has changed, use
  // `handle.send`, which never conflicts.
  template <class Event>
  void send_result(const Event& event) {
    const Outcome outcome = this->handle.send(event, {.expected_version = this->version});
    if (outcome == Outcome::applied) this->version = outcome.sequence;
    if (outcome != Outcome::conflict) return outcome.check();
    this->handle.send(event, {.expected_generation = this->status.generation}).check();
  }

  Engine& engine;
  std::stop_token stop;  // A stop is requested when the runtime stops, or the engine's Term ends.
};

// Runs reconcilers, on worker threads or on the caller's thread.
//
// A resource gets a pass when its reconciler is added, and after each record or timer that reaches
// the resource or one of its children. A record that a pass addresses to its own resource does not
// cause another pass, and nor does a batch that rolls back. Wakes that arrive before a pass begins
// are merged into that pass. A resource never has two passes at once, and a wake during a pass
// causes another pass.
//
// Once three passes of a resource in a row have thrown, the resource's status gets a note with the
// message, which `recount why` shows. The next pass that succeeds takes the note away.
//
// Any thread may call a runtime, and a call does not block unless its comment says so. A runtime
// must not outlive its engine.
class Runtime {
 public:
  // Describes an exception that a reconciler threw. An OutcomeError for `conflict` or `gone` is not
  // a failure: that pass is retried without a report.
  struct Failure {
    Name name;
    std::string what;
    std::exception_ptr exception;
    std::uint32_t in_a_row = 0;  // Consecutive passes of this resource that have backed off.
  };

  struct Options {
    // Called on the thread that ran the pass. Exceptions from it are ignored. The resource is
    // retried with backoff whether or not this is set.
    std::function<void(const Failure&)> on_failure;
    // Replaces the monotonic clock that measures delays. Use it only with `run_until_idle`, because
    // workers sleep in real time.
    std::function<Time()> clock;
  };

  // The options of one reconciler.
  struct Tuning {
    std::size_t workers = 1;  // The number of threads that run this reconciler.
    Backoff backoff;
    // "group/Kind" or "Kind". If set, the reconciler gets only the machine's resources of that
    // kind.
    std::string kind;
    // The actor of the reconciler's changes, and its label in the metrics. By default it is the
    // kind's name without the group, followed by "-reconciler".
    std::string name;
  };

  // Metrics of a runtime. The first three are totals since the runtime was created.
  struct Counters {
    std::uint64_t passes = 0;
    std::uint64_t failures = 0;
    std::uint64_t conflicts = 0;  // Passes that ended in `conflict` or `gone`.
    std::uint64_t queued = 0;     // Resources that are waiting for a worker.
    std::uint64_t delayed = 0;    // Resources that are waiting for a delay to end.
  };

  // Creates a runtime with no reconcilers and no threads.
  explicit Runtime(Engine& engine) : Runtime(engine, {}) {}
  Runtime(Engine& engine, Options options);
  // Calls `stop`, and so blocks until the running passes have returned.
  ~Runtime();
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;

  // Adds the reconciler for a kind, and queues a pass for every existing resource of that kind. The
  // reconciler must be safe to repeat, and with several workers it runs for different resources at
  // once. Takes the engine's lock. Throws UsageError if the workers are running, if `tuning` has no
  // workers, if the engine's rules lack the kind, or if those resources already have a reconciler.
  //
  // A resource that is terminating gets no pass of the reconciler. Once its children have gone, it
  // gets passes of the finalizer instead, and is removed when that returns `Next::done()`. Throws
  // UsageError unless there is a finalizer exactly if the machine has `has_finalizer`.
  template <class Kind>
  void reconcile(const Tuning& tuning, std::function<Next(Pass<Kind>&)> reconciler,
                 std::function<Next(Pass<Kind>&)> finalizer = {}) {
    add(Kind::definition, tuning, erase(std::move(reconciler)), erase(std::move(finalizer)));
  }
  template <class Kind>
  void reconcile(std::function<Next(Pass<Kind>&)> reconciler) {
    reconcile<Kind>({}, std::move(reconciler));
  }

  // Queues a pass for the resource, for example because something outside the journal has changed.
  // Does nothing if the resource has no reconciler or has been removed. Takes the engine's lock,
  // and throws if the engine has failed or is closed.
  void wake(const AnyHandle& resource);

  // Starts the worker threads. Does nothing if they are running, and may be called again after
  // `stop`.
  void start();
  // Requests a stop through `Pass::stop`, and blocks until the running passes have returned. Queued
  // passes stay queued. A reconciler must not call this, because it would wait for itself.
  void stop();
  // An alternative to workers. Runs passes on the calling thread until none is due, and returns
  // their number. Throws UsageError, naming the resource, if one resource gets 10,000 passes in one
  // call.
  std::size_t run_until_idle();
  // When the earliest delayed pass is due, on the runtime's clock. Returns nothing if no pass is
  // delayed.
  [[nodiscard]] std::optional<Time> next_due() const;

  // The runtime's metrics.
  [[nodiscard]] Counters counters() const;
  // Those counters for each reconciler, and the durations of its passes, for Prometheus.
  [[nodiscard]] MetricSet metrics() const;

 private:
  class Impl;
  // A reconciler or a finalizer without its types.
  using Reconciler = std::function<Next(const detail::Ref&, const std::stop_token&)>;

  template <class Kind>
  static Reconciler erase(std::function<Next(Pass<Kind>&)> typed) {
    if (!typed) return {};
    return [typed = std::move(typed)](const detail::Ref& ref, const std::stop_token& stop) {
      std::optional<View<Kind>> view = Handle<Kind>(ref).view();
      if (!view) return Next::done();
      Pass<Kind> pass(std::move(*view), *ref.engine, stop);
      return typed(pass);
    };
  }
  void add(const Definition& machine, const Tuning& tuning, Reconciler reconciler,
           Reconciler finalizer);

  std::unique_ptr<Impl> impl_;
};

}  // namespace recount
