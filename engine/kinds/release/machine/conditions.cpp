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

// One error in the message of Failing. All gates that fail for the same reason form a single error.
struct PassError {
  Objection objection;
  std::string
      gate_reason;  // the singular form of the gates' reason; empty if it is not about gates
  Names operators;
};

std::vector<PassError> collect_errors(const PayloadPass& pass) {
  std::vector<PassError> errors;
  std::map<std::string, Names> by_reason;
  for (const Fault& fault : pass.faults) {
    // An install ignores a degraded operator. The first pass after the install reports it.
    if (!fault.blocks) continue;
    if (fault.is_of_gate()) {
      by_reason[fault.reason].insert(fault.task.name);
    } else {
      errors.push_back({.objection = {fault.reason, fault.message}});
    }
  }
  for (const auto& [reason, operators] : by_reason)
    errors.push_back({summarize_gate_faults(reason, operators), reason, operators});
  return errors;
}

Objection summarize_errors(const std::vector<PassError>& errors) {
  if (errors.size() == 1) return errors.front().objection;
  Names messages;
  for (const PassError& error : errors) messages.insert(error.objection.message);
  return {"MultipleErrors", fmt::format("Multiple errors are preventing progress:\n* {}",
                                        fmt::join(messages, "\n* "))};
}

Condition make_condition(std::string_view type, Truth status, Objection cause = {}) {
  return {.type = std::string(type),
          .status = status,
          .reason = std::move(cause.reason),
          .message = std::move(cause.message)};
}

// Computes Failing and Progressing together, because both depend on the errors of the pass and on
// their grace periods. The constructor does the work, and leaves the results in the public members.
class ProgressConditions {
 public:
  ProgressConditions(const Data& data, const FeatureGates& features, std::optional<Time> now)
      : data_(&data), features_(&features), now_(now) {
    std::vector<PassError> errors = collect_errors(data.pass);
    const std::string& version = data.target.version;
    const bool is_reconciling = data.pass.mode == Mode::reconciling;
    progressing.status = truth(!is_reconciling);
    if (errors.empty()) {
      progressing.message = is_reconciling ? "Cluster version is " + version : progress_message("");
      if (data.pass.is_blind) {
        failing = make_condition(
            "Failing", Truth::unknown,
            {std::string(not_in_capture), "The capture does not show all operators."});
      }
      return;
    }
    const Objection summary = summarize_errors(errors);
    progressing.reason = summary.reason;
    progressing.message =
        fmt::format("{} {}: {}", is_reconciling ? "Error while reconciling" : "Unable to apply",
                    version, summary.message);
    failing = make_condition("Failing", Truth::yes, summary);
    if (is_reconciling) return;
    if (errors.size() == 1) {
      apply_grace_period(errors.front());
    } else if (features.reports_slow_operators) {
      std::erase_if(errors, [](const PassError& error) { return error.gate_reason == updating; });
      failing = make_condition("Failing", Truth::yes, summarize_errors(errors));
    }
  }

  Condition failing = make_condition("Failing", Truth::no);
  Condition progressing = make_condition("Progressing", Truth::unknown);
  std::optional<Time> next_limit;

 private:
  void apply_grace_period(const PassError& error) {
    const std::string names = fmt::format("{}", fmt::join(error.operators, ", "));
    if (features_->uses_2019_gate) {
      if (error.gate_reason == not_available && has_recent_progress())
        report_waiting("waiting on " + names);
    } else if (error.gate_reason == updating) {
      report_waiting("waiting on " + names);
      if (features_->reports_slow_operators) report_slow_operators(overdue_operators(error));
    } else if (error.gate_reason == degraded) {
      const Names overdue = overdue_operators(error);
      if (overdue.empty()) return report_waiting("waiting up to 40 minutes on " + names);
      progressing.message =
          fmt::format("Unable to apply {}: wait has exceeded 40 minutes for these operators: {}",
                      data_->target.version, fmt::join(overdue, ", "));
    }
  }

  void report_waiting(const std::string& waiting) {
    failing = make_condition("Failing", Truth::no);
    progressing.message = progress_message(waiting);
  }

  void report_slow_operators(const Names& overdue) {
    if (overdue.empty()) return;
    std::map<Duration, Names> by_limit;
    for (const std::string& name : overdue) by_limit[wait_limit(updating, name)].insert(name);
    std::vector<std::string> parts;
    parts.reserve(by_limit.size());
    for (const auto& [limit, names] : by_limit)
      parts.push_back(fmt::format("{} over {} minutes", fmt::join(names, ", "), limit / 1min));
    const std::string waiting =
        fmt::format("waiting on {} which is longer than expected", fmt::join(parts, " and "));
    report_waiting(waiting);
    failing = make_condition("Failing", Truth::unknown, {"SlowClusterOperator", waiting});
  }

  // An operator that only the log names has no clock. Its wait counts from its first error.
  [[nodiscard]] std::optional<Time> wait_start(const std::string& name) const {
    if (data_->clocks.contains(name)) return data_->clocks.at(name).started;
    for (const Fault& fault : data_->pass.faults) {
      if (fault.is_of_gate() && fault.task.name == name) return fault.since;
    }
    return std::nullopt;
  }

  Names overdue_operators(const PassError& error) {
    Names overdue;
    for (const std::string& name : error.operators) {
      if (check_deadline(wait_start(name), wait_limit(error.gate_reason, name)))
        overdue.insert(name);
    }
    return overdue;
  }

  bool has_recent_progress() {
    return !check_deadline(data_->last_progress, 10min) &&
           (data_->history.empty() || !check_deadline(data_->history.front().started, 1h));
  }

  // Returns whether strictly more than `limit` has elapsed since `start`. If not, sets `next_limit`
  // to that deadline, unless an earlier deadline is already set.
  bool check_deadline(std::optional<Time> start, Duration limit) {
    if (!start || !now_) return false;
    const Time deadline = later_by(*start, limit + Duration(1));
    if (deadline > *now_) next_limit = std::min(deadline, next_limit.value_or(Time::max()));
    return deadline <= *now_;
  }

  [[nodiscard]] std::string progress_message(const std::string& waiting) const {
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
  const FeatureGates* features_;
  std::optional<Time> now_;
};

Condition available_condition(const Data& data) {
  if (!data.controller_error.empty()) return make_condition("Available", Truth::no);
  if (const Update* completed = last_completed(data.history))
    return make_condition("Available", Truth::yes,
                          {.message = "Done applying " + completed->version});
  if (data.pass.mode == Mode::initializing) return make_condition("Available", Truth::no);
  return make_condition("Available", Truth::unknown,
                        {std::string(not_in_capture), "The capture lacks its history."});
}

Condition release_accepted_condition(const Data& data, const FeatureGates& features) {
  constexpr std::string_view type = "ReleaseAccepted";
  const bool is_installing = data.pass.mode == Mode::initializing && !data.history.empty();
  if (is_installing || !has_pending_request(data))
    return make_condition(type, Truth::yes, {"PayloadLoaded", "Loaded " + data.target.version});
  if (const auto objection = check_request(data, data.pass.mode, features))
    return make_condition(type, Truth::no, *objection);
  return make_condition(type, Truth::unknown,
                        {"PayloadAwaited", "The request has no payload yet."});
}

std::vector<Condition> compute_conditions(Data& data, const FeatureGates& features,
                                          std::optional<Time> now) {
  std::vector<Condition> conditions;
  if (!data.history.empty()) {
    ProgressConditions progress(data, features, now);
    data.next_limit = progress.next_limit;
    if (!data.controller_error.empty()) {
      progress.failing = make_condition("Failing", Truth::yes, {.message = data.controller_error});
      progress.progressing.message =
          "Error ensuring the cluster version is up to date: " + data.controller_error;
    }
    conditions = {available_condition(data), progress.failing, progress.progressing};
    if (const auto objection = why_not_upgradeable(data, data.pass.mode, features))
      conditions.push_back(make_condition("Upgradeable", Truth::no, *objection));
  }
  const bool has_release = data.requested || !data.history.empty();
  if (has_release && (features.has_release_accepted || has_pending_request(data)))
    conditions.push_back(release_accepted_condition(data, features));
  return conditions;
}

}  // namespace

Duration wait_limit(std::string_view reason, std::string_view operator_name) {
  if (reason == degraded) return 40min;
  return operator_name == "machine-config" ? 90min : 30min;
}

void update_conditions(Data& data, const FeatureGates& features, std::optional<Time> now) {
  // At the first observation, a condition that differs from the reported one changed at an unknown
  // time before the capture, so it gets no transition time.
  const bool is_first_sight = data.hearsay && std::exchange(data.hearsay->is_first_sight, false);
  const std::vector<Condition> before =
      std::exchange(data.conditions, compute_conditions(data, features, now));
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
