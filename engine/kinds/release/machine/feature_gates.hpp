#pragma once

#include <cstdint>
#include <utility>

#include <recount/context.hpp>
#include <recount/kinds/cluster_version.hpp>

#include "engine/kinds/release/machine/semver.hpp"

namespace recount::release {

using Data = ClusterVersion::Data;

// The rules in force: the chosen profiles and, in a capture, those of the release's own age.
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
  bool checks_version_jumps = false;  // and a minor update on top of one that is under way
  bool allows_patch_with_overrides = false;
};

}  // namespace recount::release
