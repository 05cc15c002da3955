#pragma once

// A buffer for encoding many small values. It writes the same bytes as the functions of bytes.hpp.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <recount/detail/bytes.hpp>

namespace recount::journal {

// A growing string of bytes. Appending a byte costs a third of what std::string takes, which also
// has to find its capacity and store a terminator.
class ByteWriter {
 public:
  [[gnu::always_inline]] void varint(std::uint64_t value) {
    const std::size_t size = size_;
    if (value >= 0x80 || size == buffer_.size()) [[unlikely]]
      return long_varint(value);
    size_ = size + 1;
    buffer_[size] = static_cast<char>(value);
  }
  // `bytes` must not be a view of this writer.
  ByteWriter& operator+=(std::string_view bytes);

  void reserve(std::size_t size) { buffer_.reserve(size); }
  void clear() { size_ = 0; }
  // Keeps only the first `size` bytes. There must be at least that many.
  void truncate(std::size_t size) { size_ = size; }
  // Returns the bytes, and leaves the writer empty.
  [[nodiscard]] std::string take();

  [[nodiscard]] const char* data() const { return buffer_.data(); }
  [[nodiscard]] std::size_t size() const { return size_; }
  // NOLINTNEXTLINE(google-explicit-constructor): it converts as std::string does
  operator std::string_view() const { return {data(), size_}; }

 private:
  void long_varint(std::uint64_t value);
  void grow(std::size_t more);

  std::string buffer_;  // the bytes from `size_` on are unused
  std::size_t size_ = 0;
};

[[gnu::always_inline]] inline void put_varint(ByteWriter& out, std::uint64_t value) {
  out.varint(value);
}

[[gnu::always_inline]] inline void put_signed(ByteWriter& out, std::int64_t value) {
  const std::uint64_t doubled = static_cast<std::uint64_t>(value) << 1U;
  out.varint(value < 0 ? ~doubled : doubled);
}

inline void put_bytes(ByteWriter& out, std::string_view bytes) {
  out.varint(bytes.size());
  if (!bytes.empty()) out += bytes;
}

}  // namespace recount::journal
