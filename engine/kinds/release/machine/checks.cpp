#include "engine/kinds/release/machine/checks.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace recount::release {
namespace {

constexpr std::string_view overrides_set = "ClusterVersionOverridesSet";

std::optional<Objection> check_operators_upgradeable(const Data& data) {
  std::vector<std::string> not_upgradeable;
  std::string reason;
  for (const auto& [name, summary] : data.operators) {
    if (!summary.has("Upgradeable", Truth::no)) continue;
    not_upgradeable.push_back(name);
    reason = summary.condition("Upgradeable")->reason;
  }
  if (not_upgradeable.empty()) return std::nullopt;
  const bool several = not_upgradeable.size() > 1;
  return Objection{
      .reason = several || reason.empty() ? "ClusterOperatorsNotUpgradeable" : reason,
      .message = fmt::format("Cluster operator{} {} {} Upgradeable=False", several ? "s" : "",
                             fmt::join(not_upgradeable, ", "), several ? "have" : "has")};
}

// A downgrade is allowed only to the cluster's previous version, and only within one minor version.
bool is_forbidden_rollback(const Data& data, const SemVer& from, const SemVer& to,
                           const Target& requested_target) {
  const auto previous = std::ranges::find_if(data.history, [&](const Update& entry) {
    return entry.version != data.target.version || entry.image != data.target.image;
  });
  return to < from && !(previous != data.history.end() &&
                        previous->version == requested_target.version && to.same_minor(from));
}

std::optional<Objection> check_version_jump(const SemVer& from, const SemVer& to) {
  constexpr std::uint64_t next_major = 5;
  if (to.major > from.major) {
    if (from.major == 4 && to.major == next_major && to.minor == 0) return std::nullopt;
    return Objection{"MajorVersionUpdate", "it is of another major version"};
  }
  if (to.minor <= from.minor + 1) return std::nullopt;
  return Objection{"MultipleMinorVersionsUpdate", "it skips a minor version"};
}

}  // namespace

std::optional<Objection> why_not_upgradeable(const Data& data, Mode mode,
                                             const FeatureGates& features) {
  std::vector<Objection> objections;
  if (const auto objection = check_operators_upgradeable(data)) objections.push_back(*objection);
  if (!data.settings.unmanaged.empty())
    objections.push_back({std::string(overrides_set), "An override leaves an object unmanaged"});
  if (features.checks_version_jumps && mode != Mode::reconciling)
    objections.push_back({"UpdateInProgress", "An update is under way"});
  if (data.hold) objections.push_back(*data.hold);
  if (objections.empty()) return std::nullopt;
  Objection merged = objections.front();
  for (std::size_t next = 1; next < objections.size(); ++next)
    merged = {"MultipleReasons", merged.message + ". " + objections[next].message};
  return merged;
}

bool has_pending_request(const Data& data) {
  if (!data.requested) return false;
  const Target& requested_target = *data.requested;
  if (!data.hearsay) return requested_target != data.target;
  // A captured spec may give only the version or only the image.
  return (!requested_target.version.empty() && requested_target.version != data.target.version) ||
         (!requested_target.image.empty() && requested_target.image != data.target.image);
}

const ClusterVersion::PayloadLoaded* find_loaded_payload(const Data& data,
                                                         const std::string& version) {
  auto found = data.loaded.find(version);
  if (found == data.loaded.end()) found = data.loaded.find("");
  return found != data.loaded.end() ? &found->second : nullptr;
}

std::string failed_checks(const Data& data, Mode mode, const FeatureGates& features) {
  const Target requested_target = data.requested.value_or(data.target);
  const std::optional<SemVer> from = SemVer::parse(data.target.version);
  const std::optional<SemVer> to = SemVer::parse(requested_target.version);
  if (features.uses_2019_gate || !from || !to) return "";

  std::vector<std::string> failures;
  const auto fail = [&](std::string_view check, const std::optional<Objection>& objection) {
    if (!objection) return;
    failures.push_back(
        fmt::format("{} failed with {}: {}", check, objection->reason, objection->message));
  };
  if (is_forbidden_rollback(data, *from, *to, requested_target))
    fail("ClusterVersionRollback",
         {{"LowDesiredVersion", "it is older than " + data.target.version}});
  if (features.checks_version_jumps) fail("ClusterVersionGiantHop", check_version_jump(*from, *to));
  const bool is_overridden =
      !features.allows_patch_with_overrides && !data.settings.unmanaged.empty();
  if (*from < *to && (!to->same_minor(*from) || is_overridden))
    fail("ClusterVersionUpgradeable", why_not_upgradeable(data, mode, features));
  return fmt::format("{}", fmt::join(failures, "; "));
}

std::optional<Objection> check_request(const Data& data, Mode mode, const FeatureGates& features) {
  if (!data.requested || !has_pending_request(data)) return std::nullopt;
  if (data.load_failure) return data.load_failure;
  if (data.requested->force) return std::nullopt;
  const ClusterVersion::PayloadLoaded* loaded = find_loaded_payload(data, data.requested->version);
  if (loaded != nullptr && !loaded->is_verified)
    return Objection{"RetrievePayload", "The signature of the payload was not verified"};
  const std::string failures = failed_checks(data, mode, features);
  if (failures.empty()) return std::nullopt;
  return Objection{"PreconditionChecks",
                   fmt::format("{} is not accepted: {}", data.requested->version, failures)};
}

}  // namespace recount::release
