#pragma once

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

// The states that a machine is in, one for each region.
class States {
 public:
  States(std::span<const detail::StateType> all, detail::StateSet current)
      : all_(all.data()), current_(current) {}

  // Whether it is in any of these.
  template <class... State>
  [[nodiscard]] bool in() const {
    bool found = false;
    for (detail::StateSet rest = current_; rest != 0; rest &= rest - 1) {
      // A state's name is one object, so its address tells it.
      const char* name = all_[std::countr_zero(rest)].name.data();
      found |= ((name == State::name.data()) || ...);
    }
    return found;
  }

 private:
  const detail::StateType* all_;
  detail::StateSet current_;
};

// What a machine's `report` writes its status to. What it does not write is absent, and what it
// writes twice keeps the later values.
class Report : public States {
 public:
  // The engine stamps a condition, unless the machine supplies these. It is valid until the next
  // call on the report.
  class Stamps {
   public:
    explicit Stamps(detail::StatusEntry& entry) : entry_(&entry) {}

    // 0 means that it has none.
    Stamps observed_generation(std::optional<Generation> generation) const {
      entry_->number = generation.value_or(detail::absent);
      return *this;
    }
    // The machine's Stamping still decides when it is taken.
    Stamps last_transition(std::optional<Time> time) const {
      entry_->last_transition = time ? time->time_since_epoch().count() : detail::absent;
      return *this;
    }

   private:
    detail::StatusEntry* entry_;
  };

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
  [[gnu::always_inline]] Stamps condition(std::string_view type, bool status,
                                          std::string_view reason = {},
                                          std::string_view message = {}) {
    return condition(type, truth(status), reason, message);
  }
  void condition(const Condition& whole) {
    condition(whole.type, whole.status, whole.reason, whole.message)
        .observed_generation(whole.observed_generation)
        .last_transition(whole.last_transition);
  }

  [[gnu::always_inline]] void count(std::string_view name, std::int64_t value) {
    set(next_entry(Category::count, name), value);
  }
  void desired(std::int64_t replicas) { set(next_entry(Category::desired, {}), replicas); }
  // For an observed resource, whose generation the engine does not count.
  void generation(std::optional<Generation> generation) {
    header_.generation = generation.value_or(detail::absent);
  }
  // Unless this is called, the health follows the Ready condition, or is Unknown without one.
  void health(Health health, std::string_view reason = {}, std::string_view message = {}) {
    header_.has_health = true;
    header_.health = health;
    header_.reason = strings_->intern(reason, old_header_->reason);
    header_.message = strings_->intern(message, old_header_->message);
  }
  void note(std::string_view text) { set(next_entry(Category::note, text), 1); }

  [[nodiscard]] bool under(const Profile& profile) const {
    return rules_->has_chosen(profile.name);
  }

 private:
  // It does the rest of the work.
  friend class core::StatusUpdater;
  using Category = detail::StatusEntry::Category;

  Report(const Rules& rules, detail::StringPool& strings)
      : States({}, 0), rules_(&rules), strings_(&strings) {}

  // The cells are changed in place. Nearly every report has the same ones as the last, in the same
  // order. These are inlined since a literal name is then compared in an instruction or two.
  [[gnu::always_inline]] detail::StatusEntry& next_entry(Category category, std::string_view name) {
    if (open_condition_ != nullptr) close_condition();
    if (next_ != end_ && next_->category == category && strings_->is(next_->name, name))
      return *next_++;
    return next_entry_slow(category, name);
  }
  void set(detail::StatusEntry& entry, std::int64_t number) {
    if (entry.number != number || number == detail::absent) change(entry, number);
  }

  void close_condition();
  detail::StatusEntry& next_entry_slow(Category category, std::string_view name);
  void change(detail::StatusEntry& entry, std::int64_t number);

  const Rules* rules_;
  detail::StringPool* strings_;
  const detail::StatusHeader* old_header_ = nullptr;
  detail::StatusEntry* next_ = nullptr;
  detail::StatusEntry* end_ = nullptr;
  detail::StatusEntry* open_condition_ = nullptr;  // the condition that `draft_` is for
  detail::StatusEntry draft_;
  detail::StatusHeader header_;
};

}  // namespace recount
