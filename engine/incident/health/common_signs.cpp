#include "engine/incident/health/common_signs.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include <fmt/core.h>

#include "engine/incident/health/sign.hpp"

namespace recount::incident {
namespace {

using capture::Json;
using Level = Sign::Level;
using Source = Sign::Source;
using Signs = std::vector<Sign>;

bool has_sign(const Signs& signs, Level level, std::optional<Source> source = std::nullopt) {
  return std::ranges::any_of(signs, [&](const Sign& sign) {
    return sign.level == level && (!source || sign.source == source);
  });
}

bool has_good_summary(const Signs& signs) {
  return std::ranges::any_of(
      signs, [](const Sign& sign) { return sign.level == Level::good && sign.is_summary(); });
}

bool has_verdict(const Signs& signs) {
  return std::ranges::any_of(signs, [](const Sign& sign) {
    return sign.level == Level::good || sign.level >= Level::paused;
  });
}

// The parts of an object decide only if the object says nothing of itself. Otherwise a part's
// failing condition still counts, and a part's failed state only helps to explain a failure.
void add_part_signs(Json status, Signs& signs) {
  const bool is_decided = has_verdict(signs);
  const bool has_failed = has_sign(signs, Level::error);
  const Level least_condition = has_good_summary(signs) ? Level::error : Level::unmet;
  PartSigns parts = part_signs(status);
  for (Sign& sign : parts.conditions) {
    if (!is_decided || sign.level >= least_condition) signs.push_back(std::move(sign));
  }
  for (Sign& sign : parts.fields) {
    if (sign.level == Level::good) sign.level = Level::hint;
    if (sign.level == Level::waiting || sign.level == Level::paused) sign.level = Level::unclear;
    sign.source = Source::other_field;
    if (!is_decided || (has_failed && sign.level == Level::error)) signs.push_back(std::move(sign));
  }
}

// Drops the signs of waiting that another sign outweighs.
void drop_outweighed(Signs& signs) {
  const bool is_stopped = std::ranges::any_of(signs, [](const Sign& sign) {
    return sign.level == Level::paused &&
           (sign.source == Source::ready_condition || sign.source >= Source::main_field);
  });
  const bool is_well = has_good_summary(signs);
  std::erase_if(signs, [&](const Sign& sign) {
    if (sign.level == Level::unmet) return is_stopped;
    return sign.level == Level::waiting && (is_stopped || (is_well && !sign.is_summary()));
  });
}

// Describes a problem by the sign, of at least that level, that explains it best.
ObservedHealth problem_from_signs(Health health, Signs signs, Level least) {
  constexpr std::size_t max_remarks = 5;
  std::erase_if(signs, [](const Sign& sign) { return sign.level < Level::waiting; });
  std::ranges::stable_sort(signs, {}, [&](const Sign& sign) {
    return std::tuple(sign.level < least, sign.message.empty(), -static_cast<int>(sign.level),
                      sign.source);
  });
  const Sign& best = signs.front();
  ObservedHealth problem{.health = health,
                         .reason = best.reason,
                         .message = best.message,
                         .names_error = has_sign(signs, Level::error)};
  std::set<std::string_view> messages{best.message};
  for (const Sign& sign : signs) {
    if (!problem.since && sign.level >= least) problem.since = sign.since;
    if (&sign == &best || problem.remarks.size() == max_remarks) continue;
    if (sign.message.empty()) {
      if (sign.level == Level::error && sign.reason != best.reason)
        problem.remarks.push_back(sign.label + '.');
    } else if ((sign.level >= Level::unmet || !sign.is_summary()) &&
               messages.insert(sign.message).second) {
      problem.remarks.push_back(fmt::format("{}: {}", sign.label, sign.message));
    }
  }
  if (problem.message.empty()) problem.message = best.label + '.';
  return problem;
}

// Judges a status in which something does not hold, and which names no error.
ObservedHealth judge_unmet(const Signs& signs) {
  if (has_sign(signs, Level::unmet, Source::ready_condition)) {
    ObservedHealth unready = problem_from_signs(Health::in_progress, signs, Level::unmet);
    unready.grace_period = Duration::zero();
    return unready;
  }
  const bool is_explained = std::ranges::any_of(
      signs, [](const Sign& sign) { return sign.level == Level::unmet && !sign.message.empty(); });
  const bool is_on_its_way = has_sign(signs, Level::waiting, Source::main_field) ||
                             has_sign(signs, Level::waiting, Source::ready_condition) ||
                             (has_sign(signs, Level::waiting) && !is_explained);
  return is_on_its_way ? problem_from_signs(Health::in_progress, signs, Level::waiting)
                       : problem_from_signs(Health::failed, signs, Level::unmet);
}

ObservedHealth health_from_sign(Health health, const Signs& signs, Level level) {
  const Sign& best = *std::ranges::min_element(signs, {}, [&](const Sign& sign) {
    return std::tuple(sign.level != level, !sign.is_summary(), sign.source);
  });
  return {.health = health, .reason = best.reason, .message = best.message, .since = best.since};
}

std::optional<ObservedHealth> weigh(const Signs& signs) {
  if (has_sign(signs, Level::error)) return problem_from_signs(Health::failed, signs, Level::unmet);
  if (has_sign(signs, Level::unmet)) return judge_unmet(signs);
  if (has_sign(signs, Level::waiting))
    return problem_from_signs(Health::in_progress, signs, Level::waiting);
  if (has_sign(signs, Level::doubt)) return health_from_sign(Health::unknown, signs, Level::doubt);
  if (has_sign(signs, Level::paused))
    return health_from_sign(Health::current, signs, Level::paused);
  if (!has_good_summary(signs) && has_sign(signs, Level::unclear)) return std::nullopt;
  if (has_sign(signs, Level::good)) return health_from_sign(Health::current, signs, Level::good);
  return signs.empty() ? std::nullopt : std::optional(ObservedHealth{.health = Health::current});
}

}  // namespace

std::optional<ObservedHealth> health_by_signs(Json object) {
  const Json status = object["status"];
  Signs signs = condition_signs(status);
  std::ranges::move(field_signs(status), std::back_inserter(signs));
  add_part_signs(status, signs);
  if (!has_verdict(signs)) std::ranges::move(fallback_signs(object), std::back_inserter(signs));
  drop_outweighed(signs);
  std::optional<ObservedHealth> health = weigh(signs);
  if (health) health->is_paused = has_sign(signs, Level::paused);
  return health;
}

std::optional<ObservedHealth> failing_condition(Json object) {
  Signs signs = condition_signs(object["status"]);
  std::erase_if(signs, [](const Sign& sign) {
    return sign.level < Level::unmet || sign.source == Source::ready_condition ||
           sign.label.starts_with("Synced ");
  });
  if (signs.empty()) return std::nullopt;
  return problem_from_signs(Health::failed, std::move(signs), Level::unmet);
}

}  // namespace recount::incident
