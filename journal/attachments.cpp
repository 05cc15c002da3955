// The Journal functions that store and read attachments and their indexes.
#include "journal/journal.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include <recount/detail/bytes.hpp>
#include <recount/error.hpp>

#include "journal/attachment_values.hpp"
#include "journal/base/compression.hpp"
#include "journal/base/values.hpp"

namespace recount::journal {

void put_attachments(Sequence first, std::span<const Attachment> attachments,
                     std::vector<Store::Put>& puts) {
  constexpr std::size_t entry_size = 256U << 10U;
  std::string body;
  const auto end_entry = [&] {
    puts.push_back(make_put(Table::attachments, number(first), compress(body)));
    body.clear();
  };
  for (Sequence previous{}; const auto& [sequence, bytes] : attachments) {
    if (std::exchange(previous, sequence) != sequence && body.size() >= entry_size) {
      end_entry();
      first = sequence;
    }
    put_varint(body, sequence - first);
    put_bytes(body, bytes);
  }
  if (!body.empty()) end_entry();
}

Store::Put attachment_index_put(const AttachmentIndex& index) {
  std::string body;
  put_varint(body, number(index.last));
  return make_put(Table::snapshots, attachment_index_keys + number(index.first),
                  body += index.bytes);
}

void Journal::read_attachments(Sequence from, const AttachmentVisitor& visit) const {
  check_not_failed();
  const auto visit_if_wanted = [&](Sequence sequence, std::string_view bytes) {
    if (sequence < from) return true;
    return attachment_filter_ ? visit(sequence, attachment_filter_(bytes)) : visit(sequence, bytes);
  };
  if (from <= base_ && !read_kept_attachments(base_, visit_if_wanted)) return;
  store_->scan(Table::attachments, number(from), [&](std::uint64_t key, std::string_view value) {
    if (Sequence{key} > last_visible_) return false;
    const AttachmentBlock block = parse_attachments(key, value);
    return std::ranges::all_of(block.attachments, [&](const auto& attachment) {
      const auto& [sequence, bytes] = attachment;
      return sequence <= base_ || (sequence <= head_ && visit_if_wanted(sequence, bytes));
    });
  });
}

AttachmentBlock Journal::parse_attachments(std::uint64_t key, std::string_view value) const {
  try {
    AttachmentBlock block{
        std::make_unique<const std::string>(decompress(checked_body(key, value)))};
    for (ByteReader reader(*block.bytes); !reader.rest().empty();) {
      const Sequence sequence = Sequence{key} + reader.varint();
      block.attachments.emplace_back(sequence, reader.bytes());
    }
    return block;
  } catch (const DamageError& error) {
    throw_damaged("the attachments at record", key, error.what());
  }
}

AttachmentBlock Journal::attachments_around(Sequence sequence) const {
  check_not_failed();
  const std::optional<Store::Entry> entry = store_->floor(Table::attachments, number(sequence));
  AttachmentBlock block = entry ? parse_attachments(entry->key, entry->value) : AttachmentBlock();
  if (std::ranges::count(block.attachments | std::views::keys, sequence) == 0)
    throw_damaged("the attachment of record", number(sequence), "it is missing");
  return block;
}

void Journal::read_attachment_indexes(const std::function<bool(AttachmentIndex)>& visit) const {
  check_not_failed();
  if (attachment_filter_) return;
  const auto visit_entry = [&](std::uint64_t key, std::string_view value) {
    if (key <= attachment_index_keys + number(base_)) return true;
    AttachmentIndex index{.first = Sequence{key - attachment_index_keys}};
    if (index.first > head_) return false;
    try {
      ByteReader reader(checked_body(key, value));
      index.last = Sequence{reader.varint()};
      index.bytes = reader.rest();
    } catch (const DamageError& error) {
      throw_damaged("the index of the attachments at record", number(index.first), error.what());
    }
    return index.last <= head_ && visit(std::move(index));
  };
  store_->scan(Table::snapshots, attachment_index_keys + 1, visit_entry);
}

void Journal::read_intact_attachment_indexes(
    const std::function<bool(AttachmentIndex)>& visit) const {
  bool is_visiting = false;
  try {
    read_attachment_indexes([&](AttachmentIndex index) {
      is_visiting = true;
      const bool continues = visit(std::move(index));
      is_visiting = false;
      return continues;
    });
  } catch (const DamageError&) {
    if (is_visiting) throw;
  }
}

}  // namespace recount::journal
