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

// The level that the field of a part has for the whole object. An object with a good phase has
// summed up its parts already, and a run may succeed although one of its steps has failed.
Level level_for_whole(const Sign& of_part, bool has_good_phase) {
  switch (of_part.level) {
    case Level::error:
      return has_good_phase && of_part.label.find(".health is ") == std::string::npos
                 ? Level::doubt
                 : Level::error;
    case Level::unmet:
    case Level::doubt: return Level::doubt;
    case Level::waiting:
    case Level::paused:
    case Level::unclear: return Level::unclear;
    default: return Level::hint;
  }
}

// If the object says nothing of itself, its parts decide. Otherwise only their bad signs count.
void add_part_signs(Json status, Signs& signs) {
  const bool is_decided = has_verdict(signs);
  const bool has_good_phase = has_sign(signs, Level::good, Source::main_field);
  const bool is_well = has_good_summary(signs);
  const Level least_condition = is_well ? Level::error : Level::unmet;
  PartSigns parts = part_signs(status);
  for (Sign& sign : parts.conditions) {
    if (!is_decided || sign.level >= least_condition) signs.push_back(std::move(sign));
  }
  for (Sign& sign : parts.fields) {
    // A part often keeps the text of an error that it has recovered from.
    const bool is_leftover = is_well && sign.source == Source::error_field;
    sign.level = is_leftover ? Level::doubt : level_for_whole(sign, has_good_phase);
    sign.source = Source::other_field;
    if (!is_decided || sign.level >= Level::doubt) signs.push_back(std::move(sign));
  }
}

// When Ready last turned True, if it is True.
std::optional<Time> ready_since(const Signs& signs) {
  const auto ready = std::ranges::find_if(signs, [](const Sign& sign) {
    return sign.level == Level::good && sign.source == Source::ready_condition;
  });
  return ready != signs.end() ? ready->since : std::nullopt;
}

// Drops the signs that another sign outweighs. An object that has been
// stopped is not meant to be ready. If Ready turned True while a condition was False already, the
// object does not need that condition.
void drop_outweighed(Signs& signs) {
  const bool is_stopped = has_sign(signs, Level::paused, Source::ready_condition) ||
                          has_sign(signs, Level::paused, Source::main_field);
  const bool is_well = has_good_summary(signs);
  const std::optional<Time> ready = ready_since(signs);
  std::erase_if(signs, [&](const Sign& sign) {
    if (sign.level == Level::error) return is_stopped && sign.source == Source::ready_condition;
    if (sign.level == Level::unmet)
      return is_stopped || (sign.source == Source::condition && sign.since && sign.since < ready);
    return sign.level == Level::waiting && (is_stopped || (is_well && !sign.is_summary()));
  });
}

// A workload that runs no replicas and lacks none is not available, but has not failed.
void excuse_zero_replicas(Json object, Signs& signs) {
  const Json status = object["status"];
  const bool wants_none = object["spec"]["replicas"].integer() == 0;
  if (!wants_none &&
      (status["replicas"].integer() != 0 || status["unavailableReplicas"].integer() != 0))
    return;
  for (Sign& sign : signs) {
    if (sign.level == Level::unmet && sign.source == Source::summary_condition)
      sign.level = wants_none ? Level::hint : Level::doubt;
  }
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
  ObservedHealth found{
      .health = health, .reason = best.reason, .message = best.message, .since = best.since};
  if (level == Level::doubt)
    found.message = best.label + (best.label.ends_with(best.message) ? "." : ": " + best.message);
  return found;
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
  if (signs.empty()) return std::nullopt;
  return health_from_sign(Health::current, signs, Level::hint);
}

}  // namespace

std::optional<ObservedHealth> health_by_signs(Json object) {
  const Json status = object["status"];
  Signs signs = condition_signs(status);
  std::ranges::move(field_signs(status), std::back_inserter(signs));
  add_part_signs(status, signs);
  if (!has_verdict(signs)) std::ranges::move(fallback_signs(object), std::back_inserter(signs));
  if (!signs.empty()) std::ranges::move(label_signs(object), std::back_inserter(signs));
  drop_outweighed(signs);
  excuse_zero_replicas(object, signs);
  std::optional<ObservedHealth> health = weigh(signs);
  if (health) health->is_paused = has_sign(signs, Level::paused);
  return health;
}

std::optional<ObservedHealth> failing_condition(Json object) {
  Signs signs = condition_signs(object["status"]);
  drop_outweighed(signs);
  std::erase_if(signs, [](const Sign& sign) {
    return sign.level < Level::unmet || sign.source == Source::ready_condition ||
           sign.label.starts_with("Synced ");
  });
  if (signs.empty()) return std::nullopt;
  return problem_from_signs(Health::failed, std::move(signs), Level::unmet);
}

}  // namespace recount::incident
