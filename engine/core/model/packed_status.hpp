#pragma once

#include <vector>

#include "engine/core/model/transition.hpp"

namespace recount::core {

// A whole status that no machine stands behind: one that was reported, or one that is built up from
// recorded transitions.
struct Sheet {
  std::vector<TextId> states;  // by region
  Headline headline;
  std::vector<Cell> cells;

  // It has no states, and so no health.
  [[nodiscard]] static Sheet of_report(const Status& reported, Texts& texts);
  [[nodiscard]] Sheet translated(const Texts& from, Texts& to) const;
  // With its conditions in order of type.
  [[nodiscard]] Status status(const Texts& texts) const;

  [[nodiscard]] std::int64_t get(StatusField field) const;
  void set(StatusField field, std::int64_t value);
};

// Appends what turns `before` into `after`.
void diff(const Sheet& before, const Sheet& after, const Subject& subject,
          std::vector<Transition>& transitions);

}  // namespace recount::core
