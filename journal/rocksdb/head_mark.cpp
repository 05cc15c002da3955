#include "journal/rocksdb/head_mark.hpp"

#include <fcntl.h>

#include <algorithm>
#include <optional>

#include <recount/detail/bytes.hpp>
#include <recount/error.hpp>

namespace recount::journal {
namespace {

constexpr const char* unsynced_name = "HEAD";
constexpr const char* durable_name = "HEAD.synced";
// The length of two varints of the maximum size. Every mark is padded to this length, so that a new
// mark completely overwrites the previous mark.
constexpr std::size_t padded_size = 20;

std::string encode(DurablePosition position) {
  std::string bytes;
  put_varint(bytes, number(position.head));
  put_varint(bytes, position.cursor_changes);
  bytes.resize(padded_size);
  append_checksum(bytes);
  return bytes;
}

// Returns nothing if the file is missing or corrupt.
std::optional<DurablePosition> read_copy(const std::filesystem::path& path) {
  std::error_code unreadable;
  if (!std::filesystem::exists(path, unreadable) && !unreadable) return std::nullopt;
  const std::string bytes = File(path, O_RDONLY).read(0, encode({}).size());
  try {
    ByteReader reader(verify_checksum(bytes));
    return DurablePosition{.head = Sequence{reader.varint()}, .cursor_changes = reader.varint()};
  } catch (const DamageError&) {
    return std::nullopt;
  }
}

DurablePosition max_position(DurablePosition left, DurablePosition right) {
  return {std::max(left.head, right.head), std::max(left.cursor_changes, right.cursor_changes)};
}

}  // namespace

DurablePosition HeadMark::read(const std::filesystem::path& folder) {
  const std::optional<DurablePosition> durable = read_copy(folder / durable_name);
  if (!durable) {
    throw DamageError(folder.string() + ": damaged: " + durable_name + " is missing or corrupt");
  }
  return max_position(*durable, read_copy(folder / unsynced_name).value_or(DurablePosition()));
}

DurablePosition HeadMark::read_for_salvage(const std::filesystem::path& folder) {
  return max_position(read_copy(folder / durable_name).value_or(DurablePosition()),
                      read_copy(folder / unsynced_name).value_or(DurablePosition()));
}

bool HeadMark::has_unsynced_copy(const std::filesystem::path& folder) {
  return read_copy(folder / unsynced_name).has_value();
}

HeadMark::HeadMark(const std::filesystem::path& folder, DurablePosition position)
    : folder_(folder),
      unsynced_file_(folder / unsynced_name, O_WRONLY | O_CREAT),
      position_(position) {}

void HeadMark::advance(DurablePosition position) {
  constexpr unsigned advances_between_durable_copies = 1024;
  position_ = position;
  unsynced_file_.write(0, encode(position));
  if (++advances_ % advances_between_durable_copies == 0) make_durable();
}

void HeadMark::make_durable() { replace_durably(folder_ / durable_name, encode(position_)); }

}  // namespace recount::journal
