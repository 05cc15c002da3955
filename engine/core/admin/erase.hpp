#pragma once

// Rewrites a journal's history without the resources that are being forgotten.
//
// `forget` has three steps. It makes a plan, and makes sure that there is a snapshot after the last
// removal. It then commits a forget record, which drops the resources' keys from the state, and an
// empty erasure in the catalog. At last it calls `erase_history`, which is atomic. If it is
// interrupted before that, the history is whole, and the next call starts again.

#include <functional>
#include <string_view>
#include <vector>

#include "engine/core/admin/erasure_plan.hpp"
#include "engine/core/model/catalog.hpp"

namespace recount::core {

// Returns the names of the objects that an attachment is about.
using AttachmentSubjects = std::function<std::vector<Name>(std::string_view attachment)>;

// `record` is the forget record, and `entry` is its erasure. No thread may pack, prune or store a
// snapshot meanwhile.
Forgetting erase_history(journal::Journal& journal, const ErasurePlan& plan, Sequence record,
                         CatalogId entry, const AttachmentSubjects& subjects = {});

// Call it in place of those steps if the plan is empty. That may be because an earlier call had
// rewritten the history, and was interrupted before it had erased the old files.
void finish_earlier_erasures(journal::Journal& journal);

}  // namespace recount::core
