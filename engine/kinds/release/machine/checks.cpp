#include "engine/kinds/release/machine/checks.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace recount::release {
namespace {

constexpr std::string_view overrides_set = "ClusterVersionOverridesSet";

std::optional<Objection> operators_against(const Data& data) {
  std::vector<std::string> against;
  std::string reason;
  for (const auto& [name, seen] : data.operators) {
    if (!seen.has("Upgradeable", Truth::no)) continue;
    against.push_back(name);
    reason = seen.condition("Upgradeable")->reason;
  }
  if (against.empty()) return std::nullopt;
  const bool several = against.size() > 1;
  return Objection{
      .reason = several || reason.empty() ? "ClusterOperatorsNotUpgradeable" : reason,
      .message = fmt::format("Cluster operator{} {} {} Upgradeable=False", several ? "s" : "",
                             fmt::join(against, ", "), several ? "have" : "has")};
}

// Going back is allowed only to the version before, and only within a minor version.
bool is_rollback(const Data& data, const SemVer& from, const SemVer& to, const Target& wanted) {
  const auto previous = std::ranges::find_if(data.history, [&](const Update& entry) {
    return entry.version != data.target.version || entry.image != data.target.image;
  });
  return to < from && !(previous != data.history.end() && previous->version == wanted.version &&
                        to.same_minor(from));
}

std::optional<Objection> giant_hop(const SemVer& from, const SemVer& to) {
  constexpr std::uint64_t next_generation = 5;
  if (to.major > from.major) {
    if (from.major == 4 && to.major == next_generation && to.minor == 0) return std::nullopt;
    return Objection{"MajorVersionUpdate", "it is of another major version"};
  }
  if (to.minor <= from.minor + 1) return std::nullopt;
  return Objection{"MultipleMinorVersionsUpdate", "it skips a minor version"};
}

}  // namespace

std::optional<Objection> why_not_upgradeable(const Data& data, Mode mode,
                                             const FeatureGates& ways) {
  std::vector<Objection> all;
  if (const auto objection = operators_against(data)) all.push_back(*objection);
  if (!data.settings.unmanaged.empty())
    all.push_back({std::string(overrides_set), "An override leaves an object unmanaged"});
  if (ways.forbids_giant_hops && mode != Mode::reconciling)
    all.push_back({"UpdateInProgress", "An update is under way"});
  if (data.hold) all.push_back(*data.hold);
  if (all.empty()) return std::nullopt;
  Objection merged = all.front();
  for (std::size_t next = 1; next < all.size(); ++next)
    merged = {"MultipleReasons", merged.message + ". " + all[next].message};
  return merged;
}

bool has_standing_request(const Data& data) {
  if (!data.requested) return false;
  const Target& wanted = *data.requested;
  if (!data.hearsay) return wanted != data.target;
  // A cluster's spec may give only one of the two.
  return (!wanted.version.empty() && wanted.version != data.target.version) ||
         (!wanted.image.empty() && wanted.image != data.target.image);
}

const ClusterVersion::PayloadLoaded* loaded_for(const Data& data, const std::string& version) {
  auto found = data.loaded.find(version);
  if (found == data.loaded.end()) found = data.loaded.find("");
  return found != data.loaded.end() ? &found->second : nullptr;
}

std::string failed_checks(const Data& data, Mode mode, const FeatureGates& ways) {
  const Target wanted = data.requested.value_or(data.target);
  const std::optional<SemVer> from = SemVer::parse(data.target.version);
  const std::optional<SemVer> to = SemVer::parse(wanted.version);
  if (ways.of_2019 || !from || !to) return "";

  std::vector<std::string> failures;
  const auto fail = [&](std::string_view check, const std::optional<Objection>& objection) {
    if (!objection) return;
    failures.push_back(
        fmt::format("{} failed with {}: {}", check, objection->reason, objection->message));
  };
  if (is_rollback(data, *from, *to, wanted))
    fail("ClusterVersionRollback",
         {{"LowDesiredVersion", "it is older than " + data.target.version}});
  if (ways.forbids_giant_hops) fail("ClusterVersionGiantHop", giant_hop(*from, *to));
  const bool is_overridden = !ways.patches_despite_overrides && !data.settings.unmanaged.empty();
  if (*from < *to && (!to->same_minor(*from) || is_overridden))
    fail("ClusterVersionUpgradeable", why_not_upgradeable(data, mode, ways));
  return fmt::format("{}", fmt::join(failures, "; "));
}

std::optional<Objection> rejection(const Data& data, Mode mode, const FeatureGates& ways) {
  if (!data.requested || !has_standing_request(data)) return std::nullopt;
  if (data.load_failure) return data.load_failure;
  if (data.requested->force) return std::nullopt;
  const ClusterVersion::PayloadLoaded* loaded = loaded_for(data, data.requested->version);
  if (loaded != nullptr && !loaded->is_verified)
    return Objection{"RetrievePayload", "The signature of the payload was not verified"};
  const std::string failures = failed_checks(data, mode, ways);
  if (failures.empty()) return std::nullopt;
  return Objection{"PreconditionChecks",
                   fmt::format("{} is not accepted: {}", data.requested->version, failures)};
}

}  // namespace recount::release
