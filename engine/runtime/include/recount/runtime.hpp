#pragma once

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

// When a reconciler wants its next pass, unless a change wakes it sooner.
struct [[nodiscard]] Next {
  static Next done() { return {}; }
  static Next after(Duration delay) { return {.delay = delay}; }
  // As soon as the others that are queued have had their turn.
  static Next again() { return after({}); }
  // After a delay that doubles with each such pass in a row.
  static Next backoff() { return {.backs_off = true}; }

  std::optional<Duration> delay;
  bool backs_off = false;
};

struct Backoff {
  Duration first = std::chrono::milliseconds(5);
  Duration longest = std::chrono::minutes(5);
};

// One run of a reconciler. It starts with a copy of the resource at one durable version, which its
// own sends leave as it is, except for `version`.
template <class Kind>
class Pass : public View<Kind> {
 public:
  Pass(View<Kind> view, Engine& its_engine, std::stop_token its_stop)
      : View<Kind>(std::move(view)), engine(its_engine), stop(std::move(its_stop)) {}

  // Sends to the resource, if nobody else has since the pass began. Otherwise, or if the event is
  // refused, it throws OutcomeError, which ends the pass.
  template <class Event>
  void send(const Event& event) {
    const Outcome outcome = this->handle.send(event, {.expected_version = this->version});
    outcome.check();
    if (outcome == Outcome::applied) this->version = outcome.sequence;
  }

  // For the result of work that has been done: only a change of spec is a conflict. A fact that
  // must be kept even then goes through `handle`.
  template <class Event>
  void send_result(const Event& event) {
    const Outcome outcome = this->handle.send(event, {.expected_version = this->version});
    if (outcome == Outcome::applied) this->version = outcome.sequence;
    if (outcome != Outcome::conflict) return outcome.check();
    this->handle.send(event, {.expected_generation = this->status.generation}).check();
  }

  Engine& engine;
  std::stop_token stop;  // requested when the runtime stops
};

// Runs reconcilers, which bring the world in line with resources and send what they found.
//
// A resource gets a pass when its reconciler is added, and after each record or timer that reaches
// it or one of its children, other than a record that its own pass addressed to it. Wakes that come
// together make one pass, it never has two at once, and a wake during one makes another.
//
// Any thread may call it. It must not outlive its engine.
class Runtime {
 public:
  // A reconciler threw. A conflict, or a resource that is gone, is only retried.
  struct Failure {
    Name name;
    std::string what;
    std::exception_ptr exception;
    std::uint32_t in_a_row = 0;
  };

  struct Options {
    // Called on the worker's thread. The resource is retried with backoff in any case.
    std::function<void(const Failure&)> on_failure;
    // For delays, in place of the monotonic clock. It suits only `run_until_idle`.
    std::function<Time()> clock;
  };

  struct Tuning {
    std::size_t workers = 1;
    Backoff backoff;
    std::string kind;  // "group/Kind" or "Kind", to take only those of the machine's resources
  };

  // Totals since it was made, and then how many resources are waiting now.
  struct Counters {
    std::uint64_t passes = 0;
    std::uint64_t failures = 0;
    std::uint64_t conflicts = 0;  // passes that ended in one, or in a resource that was gone
    std::uint64_t queued = 0;
    std::uint64_t delayed = 0;
  };

  explicit Runtime(Engine& engine) : Runtime(engine, {}) {}
  Runtime(Engine& engine, Options options);
  // Stops.
  ~Runtime();
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;

  // Throws UsageError if it has been started, or if those resources have a reconciler already.
  template <class Kind>
  void reconcile(const Tuning& tuning, std::function<Next(Pass<Kind>&)> reconciler) {
    add(Kind::definition, tuning,
        [reconciler = std::move(reconciler)](const detail::Ref& ref, const std::stop_token& stop,
                                             Name& name) {
          std::optional<View<Kind>> view = Handle<Kind>(ref).view();
          if (!view) return Next::done();
          name = view->name;
          Pass<Kind> pass(std::move(*view), *ref.engine, stop);
          return reconciler(pass);
        });
  }
  template <class Kind>
  void reconcile(std::function<Next(Pass<Kind>&)> reconciler) {
    reconcile<Kind>({}, std::move(reconciler));
  }

  // Asks for a pass, as when something outside the journal has changed.
  void wake(const AnyHandle& resource);

  // Starts the workers. It can be started again after a stop.
  void start();
  // Asks the passes that are under way to stop, waits for them, and starts no more. A reconciler
  // must not call it.
  void stop();
  // In place of workers: runs passes on this thread until none is due, and returns how many. Throws
  // UsageError, which names the resource, if one is never left in peace.
  std::size_t run_until_idle();
  // When the earliest delay ends.
  [[nodiscard]] std::optional<Time> next_due() const;

  [[nodiscard]] Counters counters() const;

 private:
  class Parts;
  // It fills in the name, for the report of a failure.
  using Reconciler = std::function<Next(const detail::Ref&, const std::stop_token&, Name&)>;

  void add(const Definition& machine, const Tuning& tuning, Reconciler reconciler);

  std::unique_ptr<Parts> parts_;
};

}  // namespace recount
