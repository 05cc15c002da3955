#pragma once

// Forgets resources of a shared journal that has no leader, by leading it for that long.

#include "engine/core/admin/forget.hpp"

namespace recount::core {

// Like `recount::forget`. See `forget_in_journal` for `subjects`.
Forgetting forget_in_shared_journal(const SharedJournal& journal, const ForgetOptions& options,
                                    const ShareOptions& access, const AttachmentSubjects& subjects);

}  // namespace recount::core
