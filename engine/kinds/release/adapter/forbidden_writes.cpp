#include "engine/kinds/release/adapter/forbidden_writes.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "engine/kinds/release/machine/pass.hpp"

namespace recount::release {
namespace {

bool is_namespace_known(const Data& data, const Task& task) {
  return data.run_level_labels.contains(task.space) ||
         std::ranges::count(payload_with(data, task).manifests(),
                            make_name("Namespace", "", task.space), &Manifest::object) > 0;
}

bool is_namespace_exempt(const Data& data, const Task& task) {
  return task.space.empty() ||
         bootstrap_namespaces(payload_with(data, task), data.run_level_labels).contains(task.space);
}

// An installed cluster has had openshift-apiserver up, so only that operator's status can show
// otherwise.
bool may_apiserver_be_down(const Data& data) {
  if (data.operators.contains("openshift-apiserver")) return !is_apiserver_up(data);
  return data.pass.mode == Mode::initializing;
}

bool names_another_cause(const std::string& server_message) {
  return std::ranges::any_of(
      std::initializer_list<const char*>{"webhook", "exceeded quota", "being terminated",
                                         "User \""},
      [&](const char* sign) { return server_message.find(sign) != std::string::npos; });
}

}  // namespace

const Payload& payload_with(const Data& data, const Task& task) {
  if (!data.history.empty()) return data.payload;
  const Payload* best = &data.payload;
  for (const auto& [version, loaded] : data.loaded) {
    if (position_of(loaded.payload, task) &&
        (best == &data.payload || loaded.payload.manifests().size() == task.total))
      best = &loaded.payload;
  }
  return *best;
}

bool lacks_run_level(const Data& data, const Task& task) {
  return is_namespace_known(data, task) && !is_namespace_exempt(data, task);
}

// Current releases discourage the run-level label, so its absence explains a fault only if the
// write was forbidden while openshift-apiserver may have been down.
std::optional<std::string> explain_forbidden_write(const Data& data, const Fault& fault) {
  if (fault.reason != name_of(WriteError::forbidden) || !may_apiserver_be_down(data) ||
      names_another_cause(fault.detail) || is_namespace_exempt(data, fault.task))
    return std::nullopt;
  if (is_namespace_known(data, fault.task)) {
    return fmt::format(
        "Probable cause: the namespace {} lacks the label openshift.io/run-level, and nothing "
        "shows openshift-apiserver to be up.",
        fault.task.space);
  }
  return fmt::format(
      "The capture does not show why the write is forbidden. Next, capture the Namespace {}, or "
      "give the release's manifests with --payload (`oc adm release extract` writes them).",
      fault.task.space);
}

}  // namespace recount::release
