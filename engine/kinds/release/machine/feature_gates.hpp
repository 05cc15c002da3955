#pragma once

// Selects which variants of the release rules apply to a ClusterVersion.

#include <cstdint>
#include <utility>

#include <recount/context.hpp>
#include <recount/kinds/cluster_version.hpp>

#include "engine/kinds/release/machine/semver.hpp"

namespace recount::release {

using Data = ClusterVersion::Data;

// The rule variants in force. Some come from the chosen profiles. The others depend on the
// OpenShift version: a captured 4.x cluster gets the behaviour of its target release, and every
// other ClusterVersion gets the newest behaviour.
struct FeatureGates {
  FeatureGates(const Data& data, const Context& context)
      : uses_2019_gate(context.under(doc2019)),
        is_serial(context.under(serial)),
        has_namespace_gate(context.under(namespace_gate)) {
    const std::optional<SemVer> version = SemVer::parse(data.target.version);
    const auto is_at_least = [&](std::uint64_t minor) {
      return !data.hearsay || !version || version->major != 4 || version->minor >= minor;
    };
    has_release_accepted = is_at_least(11);
    reports_slow_operators = is_at_least(18) && !uses_2019_gate;
    checks_version_jumps = is_at_least(19);
    allows_patch_with_overrides = is_at_least(22);
  }

  bool uses_2019_gate;
  bool is_serial;
  bool has_namespace_gate;
  bool has_release_accepted = false;
  bool reports_slow_operators = false;
  // Rejects a skipped minor version, a new major version, and a minor update during another update.
  bool checks_version_jumps = false;
  bool allows_patch_with_overrides = false;
};

}  // namespace recount::release
