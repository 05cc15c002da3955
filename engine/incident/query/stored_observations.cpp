#include "engine/incident/query/stored_observations.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "engine/capture/observation_index.hpp"

namespace recount::incident {
namespace {

std::optional<std::string_view> find_attachment(const journal::AttachmentBlock& block,
                                                Sequence sequence) {
  if (sequence < block.attachments.front().first || sequence > block.attachments.back().first)
    return std::nullopt;
  for (const auto& [record, bytes] : block.attachments) {
    if (record == sequence) return bytes;
  }
  return std::nullopt;
}

}  // namespace

void read_indexes_or_attachments(const journal::Journal& journal, Sequence from, Sequence through,
                                 const std::function<void(journal::AttachmentIndex)>& visit_index,
                                 const std::function<void(Sequence, std::string_view)>& visit) {
  Sequence next = std::max(from, Sequence{1});
  const auto read_through = [&](Sequence last) {
    if (next > std::min(last, journal.head())) return;
    journal.read_attachments(next, [&](Sequence sequence, std::string_view bytes) {
      if (sequence <= last) visit(sequence, bytes);
      return sequence <= last;
    });
  };
  journal.read_intact_attachment_indexes([&](journal::AttachmentIndex index) {
    if (index.last > through) return false;
    if (index.first < next) return true;
    read_through(index.first - 1);
    next = index.last + 1;
    visit_index(std::move(index));
    return true;
  });
  read_through(through);
}

void read_observations_of(const journal::Journal& journal, Sequence from, Sequence through,
                          const std::function<bool(const Name&)>& is_wanted, bool wants_events,
                          const std::function<void(Sequence, std::string_view)>& visit) {
  const auto visit_index = [&](const journal::AttachmentIndex& index) {
    const capture::DecodedIndex decoded(index);
    std::vector<capture::IndexEntry> entries;
    for (const capture::IndexedScope& scope : decoded.scopes) {
      const bool is_all_wanted =
          wants_events && (scope.summary.forms & capture::bit_of(capture::Form::event)) != 0;
      Name name = scope.name();
      scope.for_each_object([&](std::string_view /*keys*/, std::string_view bytes) {
        const capture::IndexedObject object(bytes, decoded.header);
        name.name = object.name();
        if (is_all_wanted || is_wanted(name)) object.append_entries(entries);
      });
    }
    std::ranges::sort(entries, {}, &capture::IndexEntry::sequence);
    for (auto next = entries.begin(); next != entries.end();) {
      const journal::AttachmentBlock block = journal.attachments_around(next->sequence);
      for (const auto& [sequence, bytes] : block.attachments) {
        if (next == entries.end() || sequence != next->sequence) continue;
        visit(sequence, bytes);
        ++next;
      }
    }
  };
  read_indexes_or_attachments(journal, from, through, visit_index, visit);
}

std::string_view AttachmentCache::read(Sequence sequence) {
  for (const journal::AttachmentBlock& block : blocks_) {
    if (const auto bytes = find_attachment(block, sequence)) return *bytes;
  }
  if (const auto copy = copies_.find(sequence); copy != copies_.end())
    return last_copy_ = file_.read(copy->second);
  if (blocks_.size() == max_blocks_) blocks_.pop_back();
  const journal::AttachmentBlock& block =
      blocks_.emplace_front(journal_->attachments_around(sequence));
  if (!read_blocks_.insert(block.attachments.front().first).second) {
    for (const auto& [record, bytes] : block.attachments)
      copies_.emplace(record, file_.append(bytes));
  }
  return find_attachment(block, sequence).value_or("");
}

}  // namespace recount::incident
