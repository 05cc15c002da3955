#pragma once

// Forgets resources of a journal that no engine has open.

#include <filesystem>

#include <recount/upkeep.hpp>

#include "engine/core/admin/erase.hpp"

namespace recount::core {

// Like `recount::forget`. With `subjects`, it also accepts a capture, and erases its attachments.
// The functions throw UsageError if a resource of a capture had a parent that is not forgotten too.
Forgetting forget_in_journal(journal::Journal& journal, const ForgetOptions& options,
                             const Rules& rules, const AttachmentSubjects& subjects = {});
Forgetting forget_in_folder(const std::filesystem::path& folder, const ForgetOptions& options,
                            const Rules& rules, const AttachmentSubjects& subjects);

// Throws UsageError if the journal has attachments.
void check_has_no_attachments(const journal::Journal& journal);

}  // namespace recount::core
