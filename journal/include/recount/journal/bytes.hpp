#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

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
void seal(std::string& bytes);

// Returns what was sealed. Throws DamageError if it has changed since.
[[nodiscard]] std::string_view unseal(std::string_view sealed);

// XXH3, 64 bits, with no seed.
[[nodiscard]] std::uint64_t hash(std::string_view bytes);

// Reads what the put functions wrote. Throws DamageError rather than pass the end.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes = {}) : rest_(bytes) {}

  std::uint64_t varint() {
    if (rest_.empty() || static_cast<unsigned char>(rest_.front()) >= 0x80) return long_varint();
    const auto value = static_cast<unsigned char>(rest_.front());
    rest_.remove_prefix(1);
    return value;
  }

  std::uint64_t varint_up_to(std::uint64_t most) {
    const std::uint64_t value = varint();
    if (value > most) fail("a number is out of range");
    return value;
  }

  std::int64_t signed_varint() {
    const std::uint64_t coded = varint();
    return static_cast<std::int64_t>((coded & 1U) != 0 ? ~(coded >> 1U) : coded >> 1U);
  }

  // A number of things that take a byte or more each, so that it is safe to allocate for.
  std::size_t size() {
    const std::uint64_t value = varint();
    if (value > rest_.size()) fail("a size runs past the end");
    return value;
  }

  std::string_view take(std::size_t size) {
    if (size > rest_.size()) fail("it ends early");
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  std::string_view bytes() { return take(size()); }

  [[nodiscard]] std::string_view rest() const { return rest_; }

  void expect_end() const {
    if (!rest_.empty()) fail("bytes are left over");
  }

  [[noreturn]] static void fail(const char* cause);

 private:
  std::uint64_t long_varint();

  std::string_view rest_;
};

}  // namespace recount::journal
