#pragma once

// Works out how a changed machine differs from the revision that wrote a journal's last records.

#include "engine/core/model/ruleset.hpp"
#include "engine/core/state/resource_pool.hpp"

namespace recount::core {

// `layout` is null in format 1, and `data` is null if the earlier layout of the data is unknown. In
// format 1, a timer or a child is known to be new only if its rows are all that the table gained.
[[nodiscard]] EarlierRevision describe_earlier_revision(const Definition& machine,
                                                        const Ruleset::Machine& earlier,
                                                        const MachineLayout* layout,
                                                        const DataLayout* data);

}  // namespace recount::core
