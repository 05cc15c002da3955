#pragma once

// Encodes and decodes the primitives of the journal format: varints, byte strings and checksums.
// See docs/journal-format.md.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>

namespace recount::journal {

inline void put_varint(std::string& out, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7U) out.push_back(static_cast<char>(value | 0x80U));
  out.push_back(static_cast<char>(value));
}

inline void put_signed(std::string& out, std::int64_t value) {
  const std::uint64_t doubled = static_cast<std::uint64_t>(value) << 1U;
  put_varint(out, value < 0 ? ~doubled : doubled);
}

inline void put_bytes(std::string& out, std::string_view bytes) {
  put_varint(out, bytes.size());
  out.append(bytes);
}

// Appends a checksum of the current contents of `bytes`.
void append_checksum(std::string& bytes);

// Checks the checksum that `append_checksum` added, and returns the bytes before it. Throws
// DamageError if the checksum does not match.
[[nodiscard]] std::string_view verify_checksum(std::string_view checksummed);

// XXH3, 64 bits, with no seed.
[[nodiscard]] std::uint64_t hash(std::string_view bytes);

// Reads the values that the put functions wrote, from bytes that it does not own. Throws
// DamageError instead of reading past the end.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes = {})
      : next_(bytes.data()), end_(bytes.data() + bytes.size()) {}

  [[gnu::always_inline]] std::uint64_t varint() {
    if (next_ == end_ || static_cast<unsigned char>(*next_) >= 0x80) return long_varint();
    return static_cast<unsigned char>(*next_++);
  }

  // Returns the same value as `varint`. It does not branch on the length of a varint of up to 4
  // bytes, so it is faster where lengths are hard to predict.
  [[gnu::always_inline]] std::uint64_t wide_varint() {
    constexpr std::uint32_t top_bits = 0x80808080;
    std::uint32_t word = 0;
    if (std::endian::native != std::endian::little || remaining() < sizeof word)
      return long_varint();
    std::memcpy(&word, next_, sizeof word);
    const std::uint32_t ends = ~word & top_bits;
    if (ends == 0) return long_varint();
    next_ += std::countr_zero(ends) / 8 + 1;
    word &= (ends ^ (ends - 1)) & ~top_bits;
    word = (word & 0x007f007fU) | (word & 0x7f007f00U) >> 1U;
    return (word & 0x00003fffU) | (word & 0x3fff0000U) >> 2U;
  }

  std::uint64_t varint_up_to(std::uint64_t max) {
    const std::uint64_t value = varint();
    if (value > max) fail("a number is out of range");
    return value;
  }

  std::int64_t signed_varint() {
    const std::uint64_t zigzag = varint();
    return static_cast<std::int64_t>((zigzag & 1U) != 0 ? ~(zigzag >> 1U) : zigzag >> 1U);
  }

  // Reads the number of elements that follow. Each element takes at least one byte, so a number
  // above the remaining bytes is rejected. The result is therefore safe to allocate for.
  [[gnu::always_inline]] std::size_t size() {
    const std::uint64_t value = varint();
    if (value > remaining()) fail("a length exceeds the remaining data");
    return value;
  }

  std::string_view take(std::size_t size) {
    if (size > remaining()) fail("the data is truncated");
    return {std::exchange(next_, next_ + size), size};
  }

  [[gnu::always_inline]] std::string_view bytes() { return take(size()); }

  [[nodiscard]] std::string_view rest() const { return {next_, remaining()}; }

  void expect_end() const {
    if (next_ != end_) fail("there are unexpected bytes after the data");
  }

  // Throws a DamageError with this message.
  [[noreturn]] static void fail(const char* cause);

 private:
  // Returns the value, and a pointer to the byte after it. The function is static so that a local
  // reader's address does not escape, which lets the reader stay in registers.
  static std::pair<std::uint64_t, const char*> parse_varint(const char* next, const char* end);

  [[nodiscard]] std::size_t remaining() const { return static_cast<std::size_t>(end_ - next_); }
  [[gnu::always_inline]] std::uint64_t long_varint() {
    const auto [value, end] = parse_varint(next_, end_);
    next_ = end;
    return value;
  }

  const char* next_;
  const char* end_;
};

}  // namespace recount::journal
