#include "engine/kinds/release/machine/pass.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "engine/kinds/release/machine/gate.hpp"
#include "engine/kinds/release/machine/history.hpp"
#include "engine/kinds/release/machine/write_faults.hpp"

namespace recount::release {
namespace {

using detail::WriteState;

// Computes one pass. It updates the wait clocks in the data, and reads the previous pass from
// `data.pass`, so the caller must store the result only after `run` returns.
class PassRunner {
 public:
  PassRunner(Data& data, Mode mode, const FeatureGates& features, std::optional<Time> now)
      : data_(&data),
        manifests_(&data.payload.manifests()),
        features_(&features),
        now_(now),
        began_before_capture_(data.hearsay && data.hearsay->is_first_sight &&
                              !has_just_started(data.history, now)),
        pass_{.mode = mode, .fates = std::vector(manifests_->size(), Fate::blocked)} {
    if (features.has_namespace_gate && !is_apiserver_up(data) &&
        !is_missing_from_capture(data, "openshift-apiserver")) {
      writable_namespaces_ = bootstrap_namespaces(data.payload, data.run_level_labels);
    }
    for (const detail::RefusedWrite& refusal : data.refusals) {
      if (const auto position = position_of(data.payload, refusal.task)) {
        refusals_[*position] = &refusal;
      } else {
        pass_.faults.push_back(fault_from_refusal(refusal));
      }
    }
  }

  PayloadPass run() && {
    for (const Stage& stage : data_->payload.plan(pass_.mode, features_->is_serial)) {
      bool finished = true;
      for (const Lane& lane : stage) finished = run_lane(lane) && finished;
      if (!finished) break;
    }
    add_unreached_refusals();
    check_unreached_gates();
    limit_writes();
    return std::move(pass_);
  }

 private:
  // Returns whether the lane ran to its end.
  bool run_lane(const Lane& lane) {
    for (std::size_t position = lane.first; position < lane.end; ++position) {
      if (!is_checkable_gate(position)) continue;
      data_->clocks.try_emplace((*manifests_)[position].object.name,
                                detail::WaitClock{now_, !began_before_capture_});
    }
    lane_has_write_ = false;
    for (std::size_t position = lane.first; position < lane.end; ++position) {
      const Fate fate = pass_.fates[position] = run_manifest(position);
      if (fate == Fate::failed || fate == Fate::blocked) return false;
    }
    return true;
  }

  [[nodiscard]] bool is_checkable_gate(std::size_t position) const {
    const Manifest& manifest = (*manifests_)[position];
    return manifest.is_gate() && !is_skipped(*data_, position) &&
           !is_missing_from_capture(*data_, manifest.object.name);
  }

  Fate run_manifest(std::size_t position) {
    const Manifest& manifest = (*manifests_)[position];
    if (is_skipped(*data_, position)) return Fate::skipped;
    if (!manifest.is_gate()) return run_write(position);
    std::optional<Fault> fault;
    if (is_checkable_gate(position)) {
      fault = check_gate(*data_, position, pass_.mode, *features_);
    } else {
      pass_.is_blind = true;
    }
    if (!fault || !fault->blocks) data_->clocks.erase(manifest.object.name);
    // The log knows better only if the capture shows no fault of the operator.
    if (refusals_.contains(position) &&
        (!fault || !data_->operators.contains(manifest.object.name)))
      return add_refusal(position);
    return fault ? add_fault(std::move(*fault)) : Fate::done;
  }

  Fate run_write(std::size_t position) {
    const Name& object = (*manifests_)[position].object;
    if (refusals_.contains(position)) {
      offer_write(position, retries_);
      return add_refusal(position);
    }
    if (writable_namespaces_ && !object.space.empty() &&
        !writable_namespaces_->contains(object.space)) {
      return add_fault(make_write_fault(task_at(data_->payload, position), WriteError::forbidden,
                                        failing_since(position, now_)));
    }
    const WriteState state = data_->writing[position];
    if (state != WriteState::written) offer_write(position, pass_.writes);
    if (state == WriteState::awaited) return Fate::blocked;

    const auto broken = data_->broken_workloads.find(object);
    if (broken == data_->broken_workloads.end() || (*manifests_)[position].deletes ||
        (pass_.mode == Mode::initializing && object.kind != "Job")) {
      return Fate::done;
    }
    return add_fault({.task = task_at(data_->payload, position),
                      .reason = broken->second.reason,
                      .message = broken->second.message,
                      .detail = broken->second.message,
                      .since = failing_since(position, now_)});
  }

  Fate add_refusal(std::size_t position) {
    detail::RefusedWrite renumbered = *refusals_.at(position);
    // The positions in an inferred payload are not those of the real one.
    if (!data_->is_inferred) renumbered.task = task_at(data_->payload, position);
    renumbered.since = failing_since(position, renumbered.since);
    return add_fault(fault_from_refusal(renumbered));
  }

  Fate add_fault(Fault fault) {
    return pass_.faults.emplace_back(std::move(fault)).blocks ? Fate::failed : Fate::done;
  }

  // A manifest that also failed in the previous pass keeps the time of that fault. Otherwise the
  // time is `fallback`, or unknown if the failure may have begun before the capture.
  [[nodiscard]] std::optional<Time> failing_since(std::size_t position,
                                                  std::optional<Time> fallback) const {
    const Task task = task_at(data_->payload, position);
    const auto before = std::ranges::find(data_->pass.faults, task, &Fault::task);
    if (before != data_->pass.faults.end()) return before->since;
    return began_before_capture_ && fallback == now_ ? std::nullopt : fallback;
  }

  // Offers at most one write per lane, and none in a capture, where no host applies them.
  void offer_write(std::size_t position, std::vector<Write>& writes) {
    if (data_->hearsay || std::exchange(lane_has_write_, true)) return;
    writes.push_back({.task = task_at(data_->payload, position), .round = data_->round});
  }

  // Limits the number of parallel writes. Retries come last, so that writes that keep failing
  // cannot starve the other lanes.
  void limit_writes() {
    constexpr std::size_t max_writes_updating = 16;
    constexpr std::size_t max_writes_reconciling = 2;
    pass_.writes.insert(pass_.writes.end(), retries_.begin(), retries_.end());
    if (pass_.mode == Mode::initializing) return;
    pass_.writes.resize(std::min(pass_.writes.size(), pass_.mode == Mode::updating
                                                          ? max_writes_updating
                                                          : max_writes_reconciling));
  }

  // A failure in a log shows that the real pass reached that manifest, even if this pass did not.
  // It counts unless an operator in the capture explains why this pass stopped earlier.
  void add_unreached_refusals() {
    const auto is_derived = [this](const Fault& fault) {
      return fault.is_of_gate() && data_->operators.contains(fault.task.name);
    };
    if (!data_->hearsay || std::ranges::any_of(pass_.faults, is_derived)) return;
    for (const auto& [position, refusal] : refusals_) {
      if (pass_.fates[position] == Fate::blocked && refusal->logged)
        pass_.fates[position] = add_refusal(position);
    }
  }

  // Records the faults of the gates that the pass did not reach. An inferred payload has no gate
  // for an operator that has not appeared yet, so this also checks whether any such operator is
  // missing.
  void check_unreached_gates() {
    for (std::size_t position = 0; position < manifests_->size(); ++position) {
      if (pass_.fates[position] != Fate::blocked || !is_checkable_gate(position)) continue;
      if (auto fault = check_gate(*data_, position, pass_.mode, *features_))
        pass_.ahead.push_back(std::move(*fault));
    }
    if (!data_->hearsay || !data_->is_inferred) return;
    pass_.is_blind =
        manifests_->empty() ||
        std::ranges::any_of(data_->hearsay->report.operators, [this](const auto& entry) {
          return is_missing_from_capture(*data_, entry.first);
        });
  }

  Data* data_;
  const std::vector<Manifest>* manifests_;
  const FeatureGates* features_;
  std::optional<Time> now_;
  bool began_before_capture_;
  PayloadPass pass_;
  std::optional<std::set<std::string>> writable_namespaces_;  // unset if all are writable
  std::map<std::size_t, const detail::RefusedWrite*> refusals_;
  std::vector<Write> retries_;
  bool lane_has_write_ = false;
};

}  // namespace

std::int64_t PayloadPass::count(Fate fate) const { return std::ranges::count(fates, fate); }

void run_pass(Data& data, Mode mode, const FeatureGates& features, std::optional<Time> now) {
  data.pass = PassRunner(data, mode, features, now).run();
}

bool is_skipped(const Data& data, std::size_t position) {
  const Manifest& manifest = data.payload.manifests()[position];
  return data.writing[position] == WriteState::skipped ||
         data.settings.unmanaged.contains(manifest.object) ||
         std::ranges::any_of(manifest.capabilities, [&](const std::string& capability) {
           return data.settings.disabled_capabilities.contains(capability);
         });
}

// An operator that appears later in the capture is assumed to exist already, unless the capture
// also shows its creation. If the capture shows no operators at all, every operator is missing.
bool is_missing_from_capture(const Data& data, const std::string& operator_name) {
  if (!data.hearsay || data.hearsay->operators_seen.contains(operator_name)) return false;
  const std::map<std::string, bool>& shown = data.hearsay->report.operators;
  const auto later = shown.find(operator_name);
  return later != shown.end() ? !later->second
                              : shown.empty() && data.hearsay->operators_seen.empty();
}

std::optional<std::size_t> position_of(const Payload& payload, const Task& task) {
  const std::vector<Manifest>& manifests = payload.manifests();
  if (task.index - 1 < manifests.size() &&
      (task.name.empty() ? task.total == manifests.size()
                         : task.is_of(manifests[task.index - 1].object)))
    return task.index - 1;
  // The index in a log counts only the manifests that apply to that cluster, so it can differ from
  // the position in this payload. Fall back to a search by name.
  const auto found = std::ranges::find_if(
      manifests, [&](const Manifest& manifest) { return task.is_of(manifest.object); });
  if (found == manifests.end()) return std::nullopt;
  return static_cast<std::size_t>(found - manifests.begin());
}

std::optional<std::size_t> position_of_gate(const Payload& payload,
                                            const std::string& operator_name) {
  return position_of(payload, {.kind = "clusteroperator", .name = operator_name});
}

std::size_t count_blocked_behind(const Payload& payload, Mode mode, bool is_serial,
                                 std::size_t position) {
  for (const Stage& stage : payload.plan(mode, is_serial)) {
    for (const Lane& lane : stage) {
      if (position < lane.end)
        return lane.end - position - 1 + payload.manifests().size() - stage.back().end;
    }
  }
  return 0;
}

std::set<std::string> bootstrap_namespaces(const Payload& payload,
                                           const std::map<std::string, std::string>& labels) {
  std::set<std::string> namespaces{"default",   "kube-public",     "kube-system",
                                   "openshift", "openshift-infra", "openshift-node"};
  const auto consider = [&](const std::string& name, const std::string& label) {
    if (label == "0" || label == "1") namespaces.insert(name);
  };
  for (const Manifest& manifest : payload.manifests()) {
    if (manifest.object.kind == "Namespace")
      consider(manifest.object.name, manifest.run_level_label);
  }
  for (const auto& [name, label] : labels) consider(name, label);
  return namespaces;
}

bool is_apiserver_up(const Data& data) {
  const auto found = data.operators.find("openshift-apiserver");
  return found != data.operators.end() && found->second.has("Available", Truth::yes);
}

}  // namespace recount::release
