#pragma once

// The optional last parameter of an action or a guard.

#include <algorithm>
#include <string_view>
#include <vector>

#include <recount/detail/resource_base.hpp>
#include <recount/report.hpp>

namespace recount {

namespace detail {
template <class Front>
class Stepper;
template <class Front>
class TypedInstance;
}  // namespace detail

// Everything that an action or a guard may read besides its data and its event. A replay gives it
// the same values as the original run, so a function that uses it stays pure. A Context is valid
// only during the call that receives it.
class Context {
 public:
  // Only the engine constructs a Context.
  Context(const detail::ResourceBase& self, Stamp stamp, Time down_until, const Rules& rules,
          std::vector<std::string_view>* refusing_guards, detail::RowLog* rows = nullptr)
      : self_(&self),
        stamp_(stamp),
        down_until_(down_until),
        rules_(&rules),
        refusing_guards_(refusing_guards),
        row_log_(rows) {}

  // The time of the event or, for a timer, its deadline. Use this in place of the system clock.
  [[nodiscard]] Time now() const { return stamp_.time; }
  // `now()`, together with whether that time was measured, estimated or unknown.
  [[nodiscard]] Stamp stamp() const { return stamp_; }
  // The name of the resource whose machine is running.
  [[nodiscard]] const Name& name() const { return self_->name; }
  // Whether a host drives the resource, or it was observed in a capture.
  [[nodiscard]] Origin origin() const { return self_->origin; }
  // Whether the machine was in any of these states, in any region, when the event arrived. It does
  // not show a transition that an earlier region made on the same event.
  template <class... State>
  [[nodiscard]] bool in() const {
    return States(self_->machine->states, self_->instance->states).in<State...>();
  }
  // The generation of a resource that a host drives, or 0 for an observed resource. An event that
  // changes the spec raises the generation only after its rows have run.
  [[nodiscard]] Generation generation() const { return self_->instance->generation; }
  // Whether the profile was turned on with `Rules::choose`.
  [[nodiscard]] bool under(const Profile& profile) const {
    return rules_->has_chosen(profile.name);
  }

  // Calls `visit(name, summary)` for each child of that kind, in order of creation. The summaries
  // are the latest that this resource has been sent, including the `Child<>` event being handled.
  // Each call sorts and visits all the children, so prefer `Child::delta` for totals.
  template <class Kind>
  void each_child(auto visit) const {
    if (self_->relations_base == nullptr) return;
    for (const auto& [incarnation, child] : self_->relations_base->sorted_children()) {
      if (child->machine != &Kind::definition) continue;
      visit(child->name, *static_cast<const typename Kind::Summary*>(child->instance->summary()));
    }
  }

 private:
  template <class Front>
  friend class detail::Stepper;
  template <class Front>
  friend class detail::TypedInstance;

  // An `After` timer that fires during a downtime may start an `AfterUptime` timer.
  [[nodiscard]] Time uptime_start() const { return std::max(stamp_.time, down_until_); }

  // Remembers a guard that returned false, so that a refusal can name it in `Outcome::why`.
  void note_refusal(std::string_view guard) const {
    if (refusing_guards_ != nullptr) refusing_guards_->push_back(guard);
  }
  // Remembers a row that was taken, for the explorer's coverage report.
  void note_row(std::size_t row) const {
    if (row_log_ != nullptr) [[unlikely]]
      log_row(row);
  }
  [[gnu::noinline]] void log_row(std::size_t row) const {
    row_log_->emplace_back(self_->machine, row);
  }

  const detail::ResourceBase* self_;
  Stamp stamp_;
  Time down_until_;  // the end of the latest downtime
  const Rules* rules_;
  std::vector<std::string_view>* refusing_guards_;  // null if nobody wants the guards
  detail::RowLog* row_log_;                         // null if nobody wants the rows
};

}  // namespace recount
