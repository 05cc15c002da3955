#pragma once

// Encodes attachments and their indexes as entries of the journal's tables.

#include <span>
#include <vector>

#include "journal/journal.hpp"

namespace recount::journal {

// Appends the entries that hold the attachments of the records from `first` on. The entries are
// small, so that reading one attachment decompresses few others.
void put_attachments(Sequence first, std::span<const Attachment> attachments,
                     std::vector<Store::Put>& puts);

[[nodiscard]] Store::Put attachment_index_put(const AttachmentIndex& index);

}  // namespace recount::journal
