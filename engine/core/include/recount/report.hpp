#pragma once

// The parameters of a machine's `report` and `summary` functions.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include <recount/detail/instance.hpp>
#include <recount/rules.hpp>
#include <recount/status.hpp>

namespace recount {

namespace core {
class StatusUpdater;
}

// The current states of a machine, one for each region. A machine's `summary` function may take
// this, and a Report is also one.
class States {
 public:
  // Only the engine constructs a States.
  States(std::span<const detail::StateType> all, detail::StateSet current)
      : all_(all.data()), current_(current) {}

  // Whether the machine is in any of these states: `states.in<Online, Degraded>()`.
  template <class... State>
  [[nodiscard]] bool in() const {
    bool found = false;
    for (detail::StateSet rest = current_; rest != 0; rest &= rest - 1) {
      // Each state's name is a single object, so comparing addresses is enough.
      const char* name = all_[std::countr_zero(rest)].name.data();
      found |= ((name == State::name.data()) || ...);
    }
    return found;
  }

 private:
  const detail::StateType* all_;
  detail::StateSet current_;
};

// A machine's `report` function writes the resource's status to this:
//
//   static void report(const Data& data, Report& report) {
//     report.condition("Ready", report.in<Online>());
//     report.count("replicas", data.members);
//   }
//
// Each call of `report` must write the whole status. A condition, count or note that it does not
// write is absent from the status, and one that it writes twice keeps the later value. The engine
// compares the result with the previous status, and records each difference as a transition.
//
// Strings are copied, so they may be temporaries. A Report is valid only during the call.
class Report : public States {
 public:
  // The result of `condition`. The engine normally fills in a condition's observedGeneration and
  // lastTransitionTime. Use this to supply them instead, for example to pass on the values that a
  // controller wrote. It is valid only until the next call on the Report.
  class Stamps {
   public:
    explicit Stamps(detail::StatusEntry& entry) : entry_(&entry) {}

    // Pass 0 for a condition with no observedGeneration. An empty value leaves it to the engine.
    Stamps observed_generation(std::optional<Generation> generation) const {
      entry_->number = generation.value_or(detail::absent);
      return *this;
    }
    // The time is used only when the machine's `stamping` says that the condition has made a
    // transition, or always with `Stamping::as_supplied`.
    Stamps last_transition(std::optional<Time> time) const {
      entry_->last_transition = time ? time->time_since_epoch().count() : detail::absent;
      return *this;
    }

   private:
    detail::StatusEntry* entry_;
  };

  // Writes a condition, such as "Ready".
  [[gnu::always_inline]] Stamps condition(std::string_view type, Truth status,
                                          std::string_view reason = {},
                                          std::string_view message = {}) {
    open_condition_ = &next_entry(Category::condition, type);
    draft_ = {.name = open_condition_->name,
              .status = status,
              .reason = strings_->intern(reason, open_condition_->reason),
              .message = strings_->intern(message, open_condition_->message)};
    return Stamps(draft_);
  }
  // Writes a condition that is True or False, never Unknown.
  [[gnu::always_inline]] Stamps condition(std::string_view type, bool status,
                                          std::string_view reason = {},
                                          std::string_view message = {}) {
    return condition(type, truth(status), reason, message);
  }
  // Writes a whole condition, and supplies its observedGeneration and lastTransitionTime.
  void condition(const Condition& whole) {
    condition(whole.type, whole.status, whole.reason, whole.message)
        .observed_generation(whole.observed_generation)
        .last_transition(whole.last_transition);
  }

  // Writes a named number, such as "readyReplicas". Leave a count out if it is unknown.
  [[gnu::always_inline]] void count(std::string_view name, std::int64_t value) {
    set(next_entry(Category::count, name), value);
  }
  // Writes the number of replicas that the spec asks for.
  void desired(std::int64_t replicas) { set(next_entry(Category::desired, {}), replicas); }
  // Writes the generation of an observed resource. The engine counts generations only for resources
  // that a host drives.
  void generation(std::optional<Generation> generation) {
    header_.generation = generation.value_or(detail::absent);
  }
  // Writes the health. Without this call, the health is Current if the Ready condition is True,
  // InProgress if Ready is False or Unknown, and Unknown if there is no Ready condition.
  void health(Health health, std::string_view reason = {}, std::string_view message = {}) {
    header_.has_health = true;
    header_.health = health;
    header_.reason = strings_->intern(reason, old_header_->reason);
    header_.message = strings_->intern(message, old_header_->message);
  }
  // Writes something that a reader should know before trusting the rest of the status.
  void note(std::string_view text) { set(next_entry(Category::note, text), 1); }

  // Whether the profile was turned on with `Rules::choose`.
  [[nodiscard]] bool under(const Profile& profile) const {
    return rules_->has_chosen(profile.name);
  }

 private:
  // StatusUpdater is the only subclass. It sets up the members below and defines the slow paths.
  friend class core::StatusUpdater;
  using Category = detail::StatusEntry::Category;

  Report(const Rules& rules, detail::StringPool& strings)
      : States({}, 0), rules_(&rules), strings_(&strings) {}

  // Returns the entry to write, in the resource's previous status, which is updated in place.
  // Nearly every report has the same entries in the same order as the previous one, so try the next
  // entry first. The callers are inlined so that a literal name is compared in an instruction or
  // two.
  [[gnu::always_inline]] detail::StatusEntry& next_entry(Category category, std::string_view name) {
    if (open_condition_ != nullptr) close_condition();
    if (next_ != end_ && next_->category == category && strings_->is(next_->name, name)) [[likely]]
      return *next_++;
    return next_entry_slow(category, name);
  }
  void set(detail::StatusEntry& entry, std::int64_t number) {
    if (entry.number != number || number == detail::absent) [[unlikely]]
      change(entry, number);
  }

  // Stamps `draft_` and stores it in `open_condition_`.
  void close_condition();
  detail::StatusEntry& next_entry_slow(Category category, std::string_view name);
  void change(detail::StatusEntry& entry, std::int64_t number);

  const Rules* rules_;
  detail::StringPool* strings_;
  const detail::StatusHeader* old_header_ = nullptr;
  detail::StatusEntry* next_ = nullptr;  // the first entry that this report has not written yet
  detail::StatusEntry* end_ = nullptr;
  detail::StatusEntry* open_condition_ = nullptr;  // the entry that `draft_` will replace
  detail::StatusEntry draft_;    // the latest condition, which Stamps may still change
  detail::StatusHeader header_;  // the new health and generation
};

}  // namespace recount
