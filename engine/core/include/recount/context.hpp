#pragma once

#include <string_view>
#include <vector>

#include <recount/detail/resource_base.hpp>
#include <recount/report.hpp>

namespace recount {

namespace detail {
template <class Front>
class Stepper;
}  // namespace detail

// All that an action or a guard may know besides its data and its event.
class Context {
 public:
  Context(const detail::ResourceBase& self, Stamp stamp, const Rules& rules,
          std::vector<std::string_view>* refusing_guards, detail::RowLog* rows = nullptr)
      : self_(&self),
        stamp_(stamp),
        rules_(&rules),
        refusing_guards_(refusing_guards),
        row_log_(rows) {}

  // The time of the event or, for a timer, its deadline.
  [[nodiscard]] Time now() const { return stamp_.time; }
  [[nodiscard]] Stamp stamp() const { return stamp_; }
  [[nodiscard]] const Name& name() const { return self_->name; }
  [[nodiscard]] Origin origin() const { return self_->origin; }
  // Whether it was in any of these, in any region, when the event came.
  template <class... State>
  [[nodiscard]] bool in() const {
    return States(self_->machine->states, self_->instance->states).in<State...>();
  }
  // Of a driven resource. A change of spec raises it only after its rows have run.
  [[nodiscard]] Generation generation() const { return self_->instance->generation; }
  [[nodiscard]] bool under(const Profile& profile) const {
    return rules_->has_chosen(profile.name);
  }

  // Calls `visit(name, summary)` for each child of that kind, in order of creation. The summaries
  // are those that this resource has been told of, the news in hand included.
  template <class Kind>
  void each_child(auto visit) const {
    if (self_->relations_base == nullptr) return;
    for (const auto& [incarnation, child] : self_->relations_base->children) {
      if (child->machine != &Kind::definition) continue;
      visit(child->name, *static_cast<const typename Kind::Summary*>(child->instance->summary()));
    }
  }

 private:
  template <class Front>
  friend class detail::Stepper;

  void note_refusal(std::string_view guard) const {
    if (refusing_guards_ != nullptr) refusing_guards_->push_back(guard);
  }
  void note_row(std::size_t row) const {
    if (row_log_ != nullptr) [[unlikely]]
      log_row(row);
  }
  [[gnu::noinline]] void log_row(std::size_t row) const {
    row_log_->emplace_back(self_->machine, row);
  }

  const detail::ResourceBase* self_;
  Stamp stamp_;
  const Rules* rules_;
  std::vector<std::string_view>* refusing_guards_;
  detail::RowLog* row_log_;
};

}  // namespace recount
