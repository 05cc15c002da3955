#include "engine/kinds/release/adapter/status_detail.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "engine/kinds/release/adapter/error_messages.hpp"
#include "engine/kinds/release/adapter/forbidden_writes.hpp"
#include "engine/kinds/release/adapter/gate_state.hpp"
#include "engine/kinds/release/machine/checks.hpp"
#include "engine/kinds/release/machine/failed_manifests.hpp"
#include "engine/kinds/release/machine/gate.hpp"
#include "engine/kinds/release/machine/inference.hpp"
#include "engine/kinds/release/machine/operator_names.hpp"
#include "engine/kinds/release/machine/pass.hpp"
#include "engine/kinds/release/machine/reported_state.hpp"
#include "engine/kinds/release/machine/write_faults.hpp"

namespace recount::release {
namespace {

using incident::Detail;
using Names = std::set<std::string>;

std::string format_seconds(std::optional<Time> time) {
  return time ? format_time(std::chrono::floor<std::chrono::seconds>(*time)) : "";
}

// Builds the detail of one ClusterVersion. The data must outlive the builder.
class VersionDetailBuilder {
 public:
  VersionDetailBuilder(const Data& data, const incident::DetailContext& context)
      : data_(&data),
        pass_(&data.pass),
        now_(context.time),
        is_serial_(context.rules.has_chosen(serial.name)) {
    for (const Fault& fault : pass_->faults) {
      if (fault.is_of_gate() && fault.blocks) blockers_.insert(fault.task.name);
    }
    if (!data.hearsay) return;
    reported_names_ = operators_named(data.hearsay->report.conditions);
    if (data.hearsay->report.conditions.empty())
      reported_names_ = operators_named(data.hearsay->logged_error);
  }

  Detail build() && {
    if (data_->history.empty()) {
      add_failures();
      add_logged_error();
      return std::move(detail_);
    }
    add_facts();
    add_gates();
    add_failures();
    add_history();
    if (data_->hearsay) compare_with_report(*data_->hearsay);
    return std::move(detail_);
  }

 private:
  [[nodiscard]] Detail::Strings reported_blockers(
      const detail::ReportedState& reported_state) const {
    Detail::Strings blockers(reported_names_.begin(), reported_names_.end());
    const Condition* failing = find_condition(reported_state.report.conditions, "Failing");
    if (failing != nullptr && failing->status == Truth::no) return blockers;
    for (const ManifestError& error :
         parse_error_summary(failing != nullptr ? failing->message : reported_state.logged_error)) {
      if (const Fault fault = fault_from_error(error); !fault.is_of_gate())
        blockers.push_back(to_string(fault.task));
    }
    return blockers;
  }

  void add_request(const Target& wanted) {
    detail_.facts.push_back({"requested", wanted.version.empty() ? wanted.image : wanted.version});
    const Condition* accepted = find_condition(data_->conditions, "ReleaseAccepted");
    if (pass_->mode == Mode::initializing) {
      add_remark("The request waits for the install to complete.");
    } else if (accepted != nullptr && accepted->status == Truth::no) {
      add_remark("The request is turned down at {}: {}", accepted->reason, accepted->message);
    }
  }

  void add_facts() {
    auto& facts = detail_.facts;
    facts.push_back({"target", data_->target.version});
    if (has_pending_request(*data_)) add_request(data_->requested.value_or(Target()));
    const std::size_t size = data_->payload.manifests().size();
    facts.push_back(
        {"payload", data_->is_inferred ? "inferred" : fmt::format("{} manifests", size)});
    Detail::Strings blockers(blockers_.begin(), blockers_.end());
    for (const Fault& fault : pass_->faults) {
      if (!fault.is_of_gate()) blockers.push_back(to_string(fault.task));
    }
    facts.push_back({"holders", blockers});
    if (data_->hearsay) facts.push_back({"reportedHolders", reported_blockers(*data_->hearsay)});
    const auto is_exact = [](const auto& clock) { return clock.second.is_exact; };
    if (!data_->next_limit) return;
    if (std::ranges::all_of(data_->clocks, is_exact)) {
      facts.push_back({"nextLimit", format_seconds(data_->next_limit)});
    } else {
      add_remark(
          "The wait began before the capture, so its limit may pass sooner than is derived.");
    }
  }

  void add_gates() {
    Detail::Table table{"gates", {"level", "operator", "version", "gate", "since", "why"}};
    Names gated;
    Names assumed;
    for (std::size_t position = 0; const Manifest& manifest : data_->payload.manifests()) {
      if (++position; !manifest.is_gate()) continue;
      const std::string& name = manifest.object.name;
      const auto seen = data_->operators.find(name);
      const GateState gate = gate_state(*data_, is_serial_, position - 1);
      table.rows.push_back({level_of(manifest), name,
                            seen != data_->operators.end() ? seen->second.version() : "",
                            gate.state, format_seconds(gate.since), gate.why});
      gated.insert(name);
      if (const std::string level = level_of(manifest); !level.empty())
        detail_.tiers[manifest.object] = "run level " + level;
      if (data_->is_inferred && !has_known_level(name) && !data_->hearsay->levels.contains(name))
        assumed.insert(name);
    }
    for (const auto& [name, seen] : data_->operators) {
      if (!gated.contains(name))
        table.rows.push_back({"", name, seen.version(), "None", "", "it is not in the payload"});
    }
    detail_.tables.push_back(std::move(table));
    if (assumed.empty()) return;
    add_remark("Level 50 is assumed for {}; --level NAME=LEVEL sets another.",
               fmt::join(assumed, ", "));
  }

  // Lists the failed manifests, apart from those in the table of gates.
  void add_failures() {
    Detail::Table table{"failures", {"manifest", "level", "reason", "since", "waiting", "why"}};
    for (Fault fault : known_faults(*data_)) {
      if (fault.is_of_gate() && position_of(data_->payload, fault.task)) continue;
      const Payload& payload = payload_with(*data_, fault.task);
      const std::optional<std::size_t> position = position_of(payload, fault.task);
      std::string waiting;
      if (position && (is_serial_ || !data_->history.empty())) {
        waiting = std::to_string(count_blocked_behind(payload, pass_->mode, is_serial_, *position));
      } else if (is_serial_ && fault.task.index != 0 && fault.task.index <= fault.task.total) {
        waiting = std::to_string(fault.task.total - fault.task.index);
      }
      if (position && fault.task.name.empty()) fault.task = task_at(payload, *position);
      table.rows.push_back({to_string(fault.task),
                            position ? level_of(payload.manifests()[*position]) : "", fault.reason,
                            format_seconds(fault.since), waiting, fault.detail});
      if (auto remark = explain_forbidden_write(*data_, fault))
        detail_.remarks.push_back(std::move(*remark));
    }
    detail_.tables.push_back(std::move(table));
  }

  void add_history() {
    constexpr std::size_t shown = 3;
    Detail::Table table{"recentHistory", {"history", "state", "started", "ended"}};
    for (const Update& entry : data_->history | std::views::take(shown)) {
      table.rows.push_back({entry.version, entry.is_completed ? "Completed" : "Partial",
                            format_seconds(entry.started), format_seconds(entry.ended)});
    }
    detail_.tables.push_back(std::move(table));
  }

  // Adds a remark for each `--payload` or `--level` that does not fit the capture.
  void check_user_inputs(const detail::ReportedState& reported_state) {
    for (const auto& [version, loaded] : data_->loaded) {
      if (data_->is_inferred)
        add_remark("The payload that was given is of {}, not of {}.", version,
                   data_->target.version);
    }
    for (const auto& [name, level] : reported_state.levels) {
      if (data_->is_inferred && data_->operators.contains(name)) continue;
      add_remark("--level {} has no effect, since {}.", name,
                 data_->is_inferred ? "there is no such operator" : "the payload gives the levels");
    }
    const std::size_t size = data_->payload.manifests().size();
    if (!data_->is_inferred && !data_->refusals.empty() &&
        data_->refusals.front().task.total != 0 && data_->refusals.front().task.total != size) {
      add_remark("The log counts {} manifests and the payload has {}, so their numbers differ.",
                 data_->refusals.front().task.total, size);
    }
  }

  // Adds a remark with the error of the last logged pass, unless the tables already show that
  // error.
  void add_logged_error() {
    if (!data_->hearsay || data_->hearsay->logged_error.empty()) return;
    const std::string& error = data_->hearsay->logged_error;
    if (parse_error_summary(error).empty()) add_remark("The last pass in the log ended: {}", error);
  }

  void compare_with_report(const detail::ReportedState& reported_state) {
    check_user_inputs(reported_state);
    add_logged_error();
    if (reported_state.hidden_failure)
      add_remark("It reports a failure that is not of a gate: {}",
                 reported_state.hidden_failure->message);
    if (reported_state.claimed && pass_->mode != Mode::reconciling)
      add_remark("It is reported to have completed, but under these rules the pass is still held.");
    const History& reported = reported_state.report.history;
    if (pass_->mode == Mode::reconciling && !reported.empty() && !reported.front().is_completed)
      add_remark(
          "Every gate has passed, but it is still reported as Partial: a report can lag by a "
          "pass.");
    if (data_->operators.empty() || reported_state.report.conditions.empty()) return;
    for (const std::string& name : reported_names_) {
      if (!blockers_.contains(name))
        add_remark("ClusterVersion names {}, {}.", name, explain_not_blocking(name));
    }
    Names unnamed;
    std::ranges::set_difference(blockers_, reported_names_, std::inserter(unnamed, unnamed.end()));
    if (unnamed.empty() || reported_state.hidden_failure) return;
    add_remark("ClusterVersion does not name {}: {}.", fmt::join(unnamed, ", "),
               explain_unnamed(unnamed));
  }

  // Describes each operand of the operator that still has the version of an earlier release.
  [[nodiscard]] std::vector<std::string> outdated_operands(const std::string& name) const {
    std::vector<std::string> old;
    if (!data_->operators.contains(name)) return old;
    for (const auto& [component, version] : data_->operators.at(name).versions) {
      if (version != data_->target.version &&
          std::ranges::count(data_->history, version, &Update::version) > 0) {
        old.push_back(fmt::format("its operand {} is still at {}", component, version));
      }
    }
    return old;
  }

  // Explains why an operator that the reported status names does not block the derived pass.
  [[nodiscard]] std::string explain_not_blocking(const std::string& name) const {
    const std::optional<std::size_t> position = position_of_gate(data_->payload, name);
    if (!position) return data_->is_inferred ? "which is not in the capture" : "which has no gate";
    if (pass_->fates[*position] == Fate::blocked) {
      return fmt::format(
          "which is waiting {}; a report can lag by a pass, and each pass starts over",
          describe_blocker(*data_, is_serial_, *position));
    }
    if (const auto old = outdated_operands(name); data_->is_inferred && !old.empty()) {
      return fmt::format(
          "whose own version is new while {}; an inferred gate does not see operands",
          fmt::join(old, " and "));
    }
    if (changes_only_image(*data_))
      return "whose version proves nothing here, since this update changes only the image";
    return fmt::format(
        "which passes its gate; a report can lag by a pass{}",
        data_->is_inferred ? ", and an inferred gate sees only the operator's own version" : "");
  }

  // Explains why the reported status does not name operators that block the derived pass.
  [[nodiscard]] std::string explain_unnamed(const Names& unnamed) const {
    for (const std::string& name : reported_names_) {
      const auto named_position = position_of_gate(data_->payload, name);
      const auto is_later = [&](const std::string& unnamed_name) {
        const auto& manifests = data_->payload.manifests();
        return level_of(manifests[*named_position]) <
               level_of(manifests[position_of_gate(data_->payload, unnamed_name).value_or(0)]);
      };
      if (named_position && pass_->mode == Mode::updating && std::ranges::all_of(unnamed, is_later))
        return "its own pass stops earlier, at " + name;
    }
    constexpr std::chrono::minutes longest_lag(15);
    std::optional<Time> oldest = now_;
    for (const Fault& fault : pass_->faults) {
      if (unnamed.contains(fault.task.name)) oldest = std::min(oldest, fault.since);
    }
    if (oldest && now_ && *now_ - *oldest < longest_lag) {
      return fmt::format("the trouble is only {} s old, and a report can lag by a pass",
                         (*now_ - *oldest) / std::chrono::seconds(1));
    }
    return data_->is_inferred
               ? "a report can lag by a pass, or be held by a manifest that is no gate"
               : "a report can lag by a pass";
  }

  template <class... Argument>
  void add_remark(fmt::format_string<Argument...> text, Argument&&... arguments) {
    detail_.remarks.push_back(fmt::format(text, std::forward<Argument>(arguments)...));
  }

  const Data* data_;
  const PayloadPass* pass_;
  std::optional<Time> now_;
  bool is_serial_;
  Names blockers_;        // the operators whose gates block the derived pass
  Names reported_names_;  // the operators that the reported status or the log names
  Detail detail_;
};

// Adds to an operator's detail whether its gate holds the pass of its ClusterVersion.
void add_own_gate(const Data& version, const std::string& name, bool is_serial, Detail& detail) {
  const std::optional<std::size_t> position = position_of_gate(version.payload, name);
  if (!position) {
    detail.facts.push_back({"gate", "None"});
    detail.remarks.emplace_back("It holds no gate, because it is not in the payload.");
    return;
  }
  const GateState gate = gate_state(version, is_serial, *position);
  detail.facts.push_back({"gate", gate.state});
  if (const std::string level = level_of(version.payload.manifests()[*position]); !level.empty())
    detail.facts.push_back({"runLevel", level});
  const std::string work = describe_work(version);
  if (gate.state == "Holding") {
    detail.remarks.push_back(fmt::format("It holds the gate of {}{}: {}.", work,
                                         gate.since ? " since " + format_seconds(gate.since) : "",
                                         gate.why));
  } else if (gate.state == "Waiting") {
    detail.remarks.push_back(
        fmt::format("It does not hold {}, which has not reached its gate: {}.", work, gate.why));
  } else if (gate.state == "Done" && !gate.why.empty()) {
    detail.remarks.push_back(
        fmt::format("It does not hold {}, because an install ignores this: {}.", work, gate.why));
  } else if (gate.state == "Done" && changes_only_image(version)) {
    detail.remarks.emplace_back(
        "Its gate may still hold: this update changes only the image, so its version proves "
        "nothing.");
  } else {
    detail.remarks.push_back(fmt::format("It does not hold {}: {}.", work,
                                         gate.why.empty() ? "its gate passes" : gate.why));
  }
  if (gate.state != "Holding" && version.hearsay &&
      operators_named(version.hearsay->report.conditions).contains(name)) {
    detail.remarks.emplace_back(
        "The ClusterVersion's own status still names it; `recount status clusterversion` says "
        "why.");
  }
}

}  // namespace

std::optional<Detail> cluster_version_detail(const Data& data,
                                             const incident::DetailContext& context) {
  if (data.history.empty() && data.refusals.empty() &&
      (!data.hearsay || data.hearsay->logged_error.empty()))
    return std::nullopt;
  return VersionDetailBuilder(data, context).build();
}

Detail cluster_operator_detail(const ClusterOperator::Data& data,
                               const incident::DetailContext& context) {
  Detail::Table table{"versions", {"component", "version"}};
  for (const auto& [component, version] : data.seen.versions)
    table.rows.push_back({component, version});
  Detail detail{.tables = {std::move(table)}};
  const Data* version = context.parent_data<ClusterVersion>();
  if (version != nullptr && !version->history.empty()) {
    add_own_gate(*version, context.resource.name().name, context.rules.has_chosen(serial.name),
                 detail);
    return detail;
  }
  detail.facts.push_back({"gate", "Unknown"});
  detail.remarks.emplace_back("Whether it holds a gate is unknown without its ClusterVersion.");
  return detail;
}

}  // namespace recount::release
