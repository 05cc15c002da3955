#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include <recount/detail/instance.hpp>
#include <recount/rules.hpp>
#include <recount/status.hpp>

namespace recount {

// The states that a machine is in, one for each region.
class States {
 public:
  States(std::span<const detail::StateType> all, detail::StateSet current)
      : all_(all), current_(current) {}

  // Whether it is in any of these.
  template <class... State>
  [[nodiscard]] bool in() const {
    return (has(State::name) || ...);
  }

 private:
  [[nodiscard]] bool has(std::string_view state) const;

  std::span<const detail::StateType> all_;
  detail::StateSet current_;
};

// What a machine's `report` writes its status to. What it does not write is absent.
class Report : public States {
 public:
  // Fills in `status` from an instance. The engine's stamps are not yet on it.
  static void draft(const Definition& machine, const detail::Instance& instance, const Rules& rules,
                    Status& status);

  // The engine stamps observed_generation and last_transition. To supply them, set them through the
  // result, which is valid until the next call; the machine's Stamping still decides when a
  // supplied time is taken, and a generation of 0 means that it has none. A type that is given
  // twice keeps the later values.
  Condition& condition(std::string_view type, Truth status, std::string_view reason = {},
                       std::string_view message = {});
  Condition& condition(std::string_view type, bool status, std::string_view reason = {},
                       std::string_view message = {}) {
    return condition(type, truth(status), reason, message);
  }
  void condition(const Condition& whole);
  void count(std::string_view name, std::int64_t value);
  void desired(std::int64_t replicas) { status_->desired = replicas; }
  // For an observed resource, whose generation the engine does not count.
  void generation(std::optional<Generation> generation) { status_->generation = generation; }
  // Unless this is called, the health follows the Ready condition, or is Unknown without one.
  void health(Health health, std::string_view reason = {}, std::string_view message = {});
  void note(std::string_view text) { status_->notes.emplace_back(text); }

  [[nodiscard]] bool under(std::string_view profile) const { return rules_->has_chosen(profile); }

 private:
  Report(States states, const Rules& rules, Status& status)
      : States(states), rules_(&rules), status_(&status) {}

  const Rules* rules_;
  Status* status_;
  // The status's old entries are overwritten rather than cleared, which saves their allocations.
  std::size_t conditions_ = 0;
  std::size_t counts_ = 0;
  bool has_health_ = false;
};

}  // namespace recount
