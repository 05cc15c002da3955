#include "engine/core/storage/journal_origin.hpp"

#include <optional>

#include <recount/detail/codec.hpp>

#include "engine/core/storage/frame_cursor.hpp"
#include "engine/core/storage/retention.hpp"

namespace recount::core {

// Format 1 does not mark driven machines in the catalog. There, only a capture has attachments,
// and otherwise the first resource decides.
JournalOrigin origin_of(const journal::Journal& journal, const Catalog& catalog) {
  if (catalog.has_driven_machine()) return JournalOrigin::host;
  if (catalog.machine_names().empty()) return JournalOrigin::unknown;
  std::optional<Origin> first;
  journal.read_attachments(Sequence::none, [&](Sequence /*sequence*/, std::string_view /*bytes*/) {
    first = Origin::found;
    return false;
  });
  if (!first && journal.base() != Sequence::none) {
    const StateStore base = load_base(journal, Rules());
    if (base.size() > 0) first = base.sorted_by_incarnation().front()->origin;
  }
  FrameCursor cursor(journal);
  const auto find_creation = [&](const journal::Frame& /*frame*/) {
    for (const Record& record : cursor.records()) {
      if (!first && record.type == RecordType::create)
        first = decode<Creation>(record.payload).origin;
    }
    return !first;
  };
  if (!first) cursor.scan(Sequence::none, find_creation);
  if (!first) return JournalOrigin::unknown;
  return *first == Origin::driven ? JournalOrigin::host : JournalOrigin::capture;
}

}  // namespace recount::core
