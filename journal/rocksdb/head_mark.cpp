#include "journal/rocksdb/head_mark.hpp"

#include <fcntl.h>

#include <algorithm>
#include <optional>

#include <recount/detail/bytes.hpp>
#include <recount/error.hpp>

namespace recount::journal {
namespace {

constexpr const char* quick_name = "HEAD";
constexpr const char* durable_name = "HEAD.synced";
constexpr std::size_t padded_size = 20;  // the longest two varints, so each mark covers the last

std::string encode(Progress progress) {
  std::string bytes;
  put_varint(bytes, number(progress.head));
  put_varint(bytes, progress.cursor_changes);
  bytes.resize(padded_size);
  seal(bytes);
  return bytes;
}

std::optional<Progress> read_copy(const std::filesystem::path& path) {
  std::error_code unreadable;
  if (!std::filesystem::exists(path, unreadable) && !unreadable) return std::nullopt;
  const std::string bytes = File(path, O_RDONLY).read(0, encode({}).size());
  try {
    ByteReader reader(unseal(bytes));
    return Progress{.head = Sequence{reader.varint()}, .cursor_changes = reader.varint()};
  } catch (const DamageError&) {
    return std::nullopt;
  }
}

Progress further(Progress one, Progress other) {
  return {std::max(one.head, other.head), std::max(one.cursor_changes, other.cursor_changes)};
}

}  // namespace

Progress HeadMark::read(const std::filesystem::path& folder) {
  const std::optional<Progress> durable = read_copy(folder / durable_name);
  if (!durable) {
    throw DamageError(folder.string() + ": damaged: " + durable_name + " is missing or garbled");
  }
  return further(*durable, read_copy(folder / quick_name).value_or(Progress()));
}

Progress HeadMark::read_any(const std::filesystem::path& folder) {
  return further(read_copy(folder / durable_name).value_or(Progress()),
                 read_copy(folder / quick_name).value_or(Progress()));
}

bool HeadMark::has_quick_copy(const std::filesystem::path& folder) {
  return read_copy(folder / quick_name).has_value();
}

HeadMark::HeadMark(const std::filesystem::path& folder, Progress progress)
    : folder_(folder), quick_(folder / quick_name, O_WRONLY | O_CREAT), progress_(progress) {}

void HeadMark::advance(Progress progress) {
  constexpr unsigned advances_between_durable_copies = 1024;
  progress_ = progress;
  quick_.write(0, encode(progress));
  if (++advances_ % advances_between_durable_copies == 0) make_durable();
}

void HeadMark::make_durable() {
  const std::filesystem::path next = folder_ / "HEAD.next";
  const File file(next, O_WRONLY | O_CREAT | O_TRUNC);
  file.write(0, encode(progress_));
  file.sync();
  rename_durably(next, folder_ / durable_name);
}

}  // namespace recount::journal
