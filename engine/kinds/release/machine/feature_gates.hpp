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
      : of_2019(context.under(doc2019)),
        is_serial(context.under(serial)),
        guards_namespaces(context.under(namespace_gate)) {
    const std::optional<SemVer> version = SemVer::parse(data.target.version);
    const auto from = [&](std::uint64_t minor) {
      return !data.hearsay || !version || version->major != 4 || version->minor >= minor;
    };
    reports_acceptance = from(11);
    knows_slow_operators = from(18) && !of_2019;
    forbids_giant_hops = from(19);
    patches_despite_overrides = from(22);
  }

  bool of_2019;
  bool is_serial;
  bool guards_namespaces;
  bool reports_acceptance = false;
  bool knows_slow_operators = false;
  bool forbids_giant_hops = false;  // and a minor update on top of one that is under way
  bool patches_despite_overrides = false;
};

}  // namespace recount::release
