#include <recount/detail/byte_writer.hpp>

#include <algorithm>
#include <array>
#include <utility>

namespace recount::journal {
namespace {

constexpr std::size_t longest_varint = 10;

// Returns a pointer to the byte after the varint.
char* write_varint(char* next, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7U) *next++ = static_cast<char>(value | 0x80U);
  *next = static_cast<char>(value);
  return next + 1;
}

// Near the end of its buffer, the writer must not ask for more room than the varint takes. A short
// encoding then needs no allocation.
[[gnu::noinline]] void append_varint(ByteWriter& out, std::uint64_t value) {
  std::array<char, longest_varint> bytes{};
  out += std::string_view(bytes.data(), write_varint(bytes.data(), value));
}

}  // namespace

void ByteWriter::long_varint(std::uint64_t value) {
  if (buffer_.size() - size_ < longest_varint) return append_varint(*this, value);
  char* const first = buffer_.data();
  size_ = static_cast<std::size_t>(write_varint(first + size_, value) - first);
}

ByteWriter& ByteWriter::operator+=(std::string_view bytes) {
  if (buffer_.size() - size_ < bytes.size()) grow(bytes.size());
  size_ += bytes.copy(buffer_.data() + size_, bytes.size());
  return *this;
}

// The string doubles its own capacity when it is resized. Using that capacity in steps leaves the
// pages at the end of a large buffer untouched.
void ByteWriter::grow(std::size_t more) {
  constexpr std::size_t step = 64U << 10U;
  if (size_ + more > buffer_.capacity()) buffer_.resize(size_ + more);
  buffer_.resize(std::min(buffer_.capacity(), size_ + more + step));
}

std::string ByteWriter::take() {
  buffer_.resize(std::exchange(size_, 0));
  return std::exchange(buffer_, {});
}

}  // namespace recount::journal
