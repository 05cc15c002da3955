#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>

// The primitives of the journal format: see docs/journal-format.md.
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

// Appends the checksum of all that `bytes` holds.
void append_checksum(std::string& bytes);

// Returns what was sealed. Throws DamageError if it has changed since.
[[nodiscard]] std::string_view verify_checksum(std::string_view checksummed);

// XXH3, 64 bits, with no seed.
[[nodiscard]] std::uint64_t hash(std::string_view bytes);

// Reads what the put functions wrote. Throws DamageError rather than pass the end.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes = {})
      : next_(bytes.data()), end_(bytes.data() + bytes.size()) {}

  [[gnu::always_inline]] std::uint64_t varint() {
    if (next_ == end_ || static_cast<unsigned char>(*next_) >= 0x80) return long_varint();
    return static_cast<unsigned char>(*next_++);
  }

  // The same, but quicker where the length is hard to predict: it has no branch on that.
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

  // A number of things that take a byte or more each, so that it is safe to allocate for.
  [[gnu::always_inline]] std::size_t size() {
    const std::uint64_t value = varint();
    if (value > remaining()) fail("a size runs past the end");
    return value;
  }

  std::string_view take(std::size_t size) {
    if (size > remaining()) fail("it ends early");
    return {std::exchange(next_, next_ + size), size};
  }

  [[gnu::always_inline]] std::string_view bytes() { return take(size()); }

  [[nodiscard]] std::string_view rest() const { return {next_, remaining()}; }

  void expect_end() const {
    if (next_ != end_) fail("bytes are left over");
  }

  [[noreturn]] static void fail(const char* cause);

 private:
  // The value, and its end. It is static so that a local reader can stay in registers.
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
