#include "journal/rocksdb/head_mark.hpp"

#include <fcntl.h>

#include <algorithm>
#include <optional>

#include <recount/detail/bytes.hpp>
#include <recount/error.hpp>

#include "journal/rocksdb/permissions.hpp"

namespace recount::journal {
namespace {

constexpr const char* head_name = "HEAD";
constexpr const char* durable_name = "HEAD.synced";
// Every mark is padded to this length, so that a new mark completely overwrites the previous mark.
constexpr std::size_t padded_size = 20;
constexpr std::size_t mark_size = padded_size + sizeof(std::uint64_t);
// Where HEAD has the latest mark. A write there does not rewrite the sector at the start of HEAD.
constexpr std::size_t second_page = 4096;

// These numbers are stored. Format 1 has only plain marks.
enum class MarkRole : std::uint8_t {
  plain,
  closed,   // in HEAD.synced: the writer closed the journal at this position
  initial,  // at the start of HEAD: later marks are in the second page
};

struct StoredMark {
  DurablePosition position;
  MarkRole role{};
};

std::string encode_mark(DurablePosition position, MarkRole role = MarkRole::plain) {
  std::string bytes;
  put_varint(bytes, number(position.head));
  put_varint(bytes, position.cursor_changes);
  put_varint(bytes, static_cast<std::uint64_t>(role));
  bytes.resize(padded_size);
  append_checksum(bytes);
  return bytes;
}

// The mark is stored twice, so that one bad byte does not pass for a power loss.
std::string encode_second_page(DurablePosition position) {
  const std::string mark = encode_mark(position);
  return mark + mark;
}

// Returns nothing if the mark at `offset` is missing or corrupt.
std::optional<StoredMark> decode_mark(std::string_view file, std::size_t offset) try {
  if (file.size() < offset + mark_size) return std::nullopt;
  ByteReader reader(verify_checksum(file.substr(offset, mark_size)));
  return StoredMark{
      .position = {.head = Sequence{reader.varint()}, .cursor_changes = reader.varint()},
      .role = static_cast<MarkRole>(reader.varint())};
} catch (const DamageError&) {
  return std::nullopt;
}

// Returns no bytes if the file is missing.
std::string read_marks(const std::filesystem::path& path) {
  std::error_code unreadable;
  if (!std::filesystem::exists(path, unreadable) && !unreadable) return {};
  return File(path, O_RDONLY).read(0, second_page + 2 * mark_size);
}

DurablePosition max_position(DurablePosition left, DurablePosition right) {
  return {std::max(left.head, right.head), std::max(left.cursor_changes, right.cursor_changes)};
}

HeadMark::Reading combine_marks(const StoredMark& durable, std::string_view head_file) {
  HeadMark::Reading reading{.position = durable.position,
                            .is_lost = durable.role != MarkRole::closed};
  for (const std::size_t offset : {std::size_t{0}, second_page, second_page + mark_size}) {
    const std::optional<StoredMark> mark = decode_mark(head_file, offset);
    if (!mark) continue;
    reading.position = max_position(reading.position, mark->position);
    // The whole first page was synced, so a power loss cannot have cut it short.
    if (mark->role != MarkRole::initial || head_file.size() >= second_page) reading.is_lost = false;
  }
  return reading;
}

void replace_durable_mark(const std::filesystem::path& folder, std::string_view mark) {
  replace_durably(folder / durable_name, mark, new_file_permissions(folder));
}

File create_head_file(const std::filesystem::path& folder, DurablePosition position) {
  std::string first_page = encode_mark(position, MarkRole::initial);
  first_page.resize(second_page);
  replace_durably(folder / head_name, first_page + encode_second_page(position),
                  new_file_permissions(folder));
  return {folder / head_name, O_WRONLY};
}

}  // namespace

HeadMark::Reading HeadMark::read(const std::filesystem::path& folder) {
  const std::optional<StoredMark> durable = decode_mark(read_marks(folder / durable_name), 0);
  if (!durable) {
    throw DamageError(folder.string() + ": damaged: " + durable_name + " is missing or corrupt");
  }
  return combine_marks(*durable, read_marks(folder / head_name));
}

HeadMark::Reading HeadMark::read_for_salvage(const std::filesystem::path& folder) {
  return combine_marks(decode_mark(read_marks(folder / durable_name), 0).value_or(StoredMark()),
                       read_marks(folder / head_name));
}

// HEAD comes first. If it was missing, it must be back before the journal stops counting as closed.
HeadMark::HeadMark(const std::filesystem::path& folder, DurablePosition position)
    : folder_(folder), head_file_(create_head_file(folder, position)), position_(position) {
  replace_durable_mark(folder_, encode_mark(position_));
}

void HeadMark::advance(DurablePosition position) {
  constexpr unsigned advances_between_durable_copies = 1024;
  position_ = position;
  head_file_.write(second_page, encode_second_page(position));
  if (++advances_ % advances_between_durable_copies == 0)
    replace_durable_mark(folder_, encode_mark(position_));
}

void HeadMark::close() { replace_durable_mark(folder_, encode_mark(position_, MarkRole::closed)); }

}  // namespace recount::journal
