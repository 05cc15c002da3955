#include "engine/kinds/release/machine/conditions.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "engine/kinds/release/machine/checks.hpp"
#include "engine/kinds/release/machine/gate.hpp"
#include "engine/kinds/release/machine/history.hpp"

namespace recount::release {
namespace {

using namespace std::chrono_literals;
using Names = std::set<std::string>;

// Those of gates with the same reason are one.
struct Error {
  Objection objection;
  std::string gate_reason;  // in the singular; empty unless it is of gates
  Names operators;
};

std::vector<Error> errors_of(const PayloadPass& pass) {
  std::vector<Error> errors;
  std::map<std::string, Names> by_reason;
  for (const Fault& fault : pass.faults) {
    // What an install lets pass comes up again in the first pass after it.
    if (!fault.blocks) continue;
    if (fault.is_of_gate()) {
      by_reason[fault.reason].insert(fault.task.name);
    } else {
      errors.push_back({.objection = {fault.reason, fault.message}});
    }
  }
  for (const auto& [reason, operators] : by_reason)
    errors.push_back({complaint(reason, operators), reason, operators});
  return errors;
}

Objection summary_of(const std::vector<Error>& errors) {
  if (errors.size() == 1) return errors.front().objection;
  Names messages;
  for (const Error& error : errors) messages.insert(error.objection.message);
  return {"MultipleErrors", fmt::format("Multiple errors are preventing progress:\n* {}",
                                        fmt::join(messages, "\n* "))};
}

Condition condition(std::string_view type, Truth status, Objection why = {}) {
  return {.type = std::string(type),
          .status = status,
          .reason = std::move(why.reason),
          .message = std::move(why.message)};
}

// Works out Failing and Progressing.
class Judge {
 public:
  Judge(const Data& data, const FeatureGates& ways, std::optional<Time> now)
      : data_(&data), ways_(&ways), now_(now) {
    std::vector<Error> errors = errors_of(data.pass);
    const std::string& version = data.target.version;
    const bool at_rest = data.pass.mode == Mode::reconciling;
    progressing.status = truth(!at_rest);
    if (errors.empty()) {
      progressing.message = at_rest ? "Cluster version is " + version : working("");
      if (data.pass.is_blind) {
        failing =
            condition("Failing", Truth::unknown,
                      {std::string(not_in_capture), "The capture does not show all operators."});
      }
      return;
    }
    const Objection summary = summary_of(errors);
    progressing.reason = summary.reason;
    progressing.message =
        fmt::format("{} {}: {}", at_rest ? "Error while reconciling" : "Unable to apply", version,
                    summary.message);
    failing = condition("Failing", Truth::yes, summary);
    if (at_rest) return;
    if (errors.size() == 1) {
      give_grace(errors.front());
    } else if (ways.knows_slow_operators) {
      std::erase_if(errors, [](const Error& error) { return error.gate_reason == updating; });
      failing = condition("Failing", Truth::yes, summary_of(errors));
    }
  }

  Condition failing = condition("Failing", Truth::no);
  Condition progressing = condition("Progressing", Truth::unknown);
  std::optional<Time> next_limit;

 private:
  void give_grace(const Error& error) {
    const std::string names = fmt::format("{}", fmt::join(error.operators, ", "));
    if (ways_->of_2019) {
      if (error.gate_reason == not_available && is_moving()) wait("waiting on " + names);
    } else if (error.gate_reason == updating) {
      wait("waiting on " + names);
      if (ways_->knows_slow_operators) call_out_slow(late_in(error));
    } else if (error.gate_reason == degraded) {
      const Names late = late_in(error);
      if (late.empty()) return wait("waiting up to 40 minutes on " + names);
      progressing.message =
          fmt::format("Unable to apply {}: wait has exceeded 40 minutes for these operators: {}",
                      data_->target.version, fmt::join(late, ", "));
    }
  }

  void wait(const std::string& waiting) {
    failing = condition("Failing", Truth::no);
    progressing.message = working(waiting);
  }

  void call_out_slow(const Names& late) {
    if (late.empty()) return;
    std::map<Duration, Names> by_limit;
    for (const std::string& name : late) by_limit[wait_limit(updating, name)].insert(name);
    std::vector<std::string> parts;
    parts.reserve(by_limit.size());
    for (const auto& [limit, names] : by_limit)
      parts.push_back(fmt::format("{} over {} minutes", fmt::join(names, ", "), limit / 1min));
    const std::string waiting =
        fmt::format("waiting on {} which is longer than expected", fmt::join(parts, " and "));
    wait(waiting);
    failing = condition("Failing", Truth::unknown, {"SlowClusterOperator", waiting});
  }

  Names late_in(const Error& error) {
    Names late;
    for (const std::string& name : error.operators) {
      if (has_passed(data_->clocks.at(name).started, wait_limit(error.gate_reason, name)))
        late.insert(name);
    }
    return late;
  }

  bool is_moving() {
    return !has_passed(data_->last_progress, 10min) &&
           (data_->history.empty() || !has_passed(data_->history.front().started, 1h));
  }

  // Strictly. If it has not, the timer is set for when it will.
  bool has_passed(std::optional<Time> start, Duration limit) {
    if (!start || !now_) return false;
    const Time passed = later_by(*start, limit + Duration(1));
    if (passed > *now_) next_limit = std::min(passed, next_limit.value_or(Time::max()));
    return passed <= *now_;
  }

  [[nodiscard]] std::string working(const std::string& waiting) const {
    const PayloadPass& pass = data_->pass;
    const std::int64_t done = data_->is_inferred || pass.is_blind ? 0 : pass.count(Fate::done);
    std::string text = "Working towards " + data_->target.version;
    if (done > 0) {
      text += fmt::format(": {} of {} done ({}% complete)", done, pass.fates.size(),
                          100 * done / std::ssize(pass.fates));
    }
    return waiting.empty() ? text : text + (done > 0 ? ", " : ": ") + waiting;
  }

  const Data* data_;
  const FeatureGates* ways_;
  std::optional<Time> now_;
};

Condition availability(const Data& data) {
  if (!data.controller_error.empty()) return condition("Available", Truth::no);
  if (const Update* completed = last_completed(data.history))
    return condition("Available", Truth::yes, {.message = "Done applying " + completed->version});
  if (data.pass.mode == Mode::initializing) return condition("Available", Truth::no);
  return condition("Available", Truth::unknown,
                   {std::string(not_in_capture), "The capture lacks its history."});
}

Condition acceptance(const Data& data, const FeatureGates& ways) {
  constexpr std::string_view type = "ReleaseAccepted";
  const bool installs = data.pass.mode == Mode::initializing && !data.history.empty();
  if (installs || !has_standing_request(data))
    return condition(type, Truth::yes, {"PayloadLoaded", "Loaded " + data.target.version});
  if (const auto objection = rejection(data, data.pass.mode, ways))
    return condition(type, Truth::no, *objection);
  return condition(type, Truth::unknown, {"PayloadAwaited", "The request has no payload yet."});
}

std::vector<Condition> conditions_of(Data& data, const FeatureGates& ways,
                                     std::optional<Time> now) {
  std::vector<Condition> conditions;
  if (!data.history.empty()) {
    Judge judge(data, ways, now);
    data.next_limit = judge.next_limit;
    if (!data.controller_error.empty()) {
      judge.failing = condition("Failing", Truth::yes, {.message = data.controller_error});
      judge.progressing.message =
          "Error ensuring the cluster version is up to date: " + data.controller_error;
    }
    conditions = {availability(data), judge.failing, judge.progressing};
    if (const auto objection = why_not_upgradeable(data, data.pass.mode, ways))
      conditions.push_back(condition("Upgradeable", Truth::no, *objection));
  }
  const bool is_asked = data.requested || !data.history.empty();
  if (is_asked && (ways.reports_acceptance || has_standing_request(data)))
    conditions.push_back(acceptance(data, ways));
  return conditions;
}

}  // namespace

Duration wait_limit(std::string_view reason, std::string_view operator_name) {
  if (reason == degraded) return 40min;
  return operator_name == "machine-config" ? 90min : 30min;
}

void conclude(Data& data, const FeatureGates& ways, std::optional<Time> now) {
  const bool is_first_sight = data.hearsay && std::exchange(data.hearsay->is_first_sight, false);
  const std::vector<Condition> before =
      std::exchange(data.conditions, conditions_of(data, ways, now));
  for (Condition& condition : data.conditions) {
    const Condition* old = find_condition(before, condition.type);
    if (old != nullptr && old->status == condition.status) {
      condition.last_transition = old->last_transition;
    } else if (!is_first_sight) {
      const bool follows_mode = condition.type == "Progressing" || condition.type == "Available";
      condition.last_transition = follows_mode && data.mode_since ? data.mode_since : now;
    }
  }
  data.mode_since.reset();
}

}  // namespace recount::release
