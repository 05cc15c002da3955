#include "journal/head_mark.hpp"

#include <fcntl.h>

#include <algorithm>
#include <optional>

#include <recount/error.hpp>
#include <recount/journal/bytes.hpp>

namespace recount::journal {
namespace {

constexpr const char* quick_name = "HEAD";
constexpr const char* durable_name = "HEAD.synced";
constexpr std::size_t padded_size = 10;  // the longest varint, so that each mark covers the last

std::string encode(Sequence head) {
  std::string bytes;
  put_varint(bytes, number(head));
  bytes.resize(padded_size);
  seal(bytes);
  return bytes;
}

std::optional<Sequence> read_copy(const std::filesystem::path& path) {
  std::error_code unreadable;
  if (!std::filesystem::exists(path, unreadable) && !unreadable) return std::nullopt;
  const std::string bytes = File(path, O_RDONLY).read(0, encode(Sequence::none).size());
  try {
    return Sequence{ByteReader(unseal(bytes)).varint()};
  } catch (const DamageError&) {
    return std::nullopt;
  }
}

}  // namespace

Sequence HeadMark::read(const std::filesystem::path& folder) {
  const std::optional<Sequence> durable = read_copy(folder / durable_name);
  if (!durable) {
    throw DamageError(folder.string() + ": damaged: " + durable_name + " is missing or garbled");
  }
  return std::max(*durable, read_copy(folder / quick_name).value_or(Sequence::none));
}

HeadMark::HeadMark(const std::filesystem::path& folder, Sequence head)
    : folder_(folder), quick_(folder / quick_name, O_WRONLY | O_CREAT), head_(head) {}

void HeadMark::advance(Sequence head) {
  constexpr unsigned advances_between_durable_copies = 1024;
  head_ = head;
  quick_.write(0, encode(head));
  if (++advances_ % advances_between_durable_copies == 0) make_durable();
}

void HeadMark::make_durable() {
  const std::filesystem::path next = folder_ / "HEAD.next";
  const File file(next, O_WRONLY | O_CREAT | O_TRUNC);
  file.write(0, encode(head_));
  file.sync();
  rename_durably(next, folder_ / durable_name);
}

}  // namespace recount::journal
