#include <recount/detail/bytes.hpp>

#include <recount/error.hpp>

#include <xxhash.h>

namespace recount::journal {
namespace {

constexpr std::size_t checksum_size = 8;

std::string checksum(std::string_view bytes) {
  std::string little_endian;
  for (std::uint64_t sum = hash(bytes); little_endian.size() < checksum_size; sum >>= 8U) {
    little_endian.push_back(static_cast<char>(sum));
  }
  return little_endian;
}

}  // namespace

std::uint64_t hash(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

void append_checksum(std::string& bytes) { bytes += checksum(bytes); }

std::string_view verify_checksum(std::string_view checksummed) {
  if (checksummed.size() < checksum_size) ByteReader::fail("the data is truncated");
  const std::string_view body = checksummed.substr(0, checksummed.size() - checksum_size);
  if (!checksummed.ends_with(checksum(body))) ByteReader::fail("its checksum does not match");
  return body;
}

void ByteReader::fail(const char* cause) { throw DamageError(cause); }

std::pair<std::uint64_t, const char*> ByteReader::parse_varint(const char* next, const char* end) {
  std::uint64_t value = 0;
  for (unsigned shift = 0; next != end; shift += 7) {
    const std::uint64_t byte = static_cast<unsigned char>(*next++);
    if (shift == 63 && byte > 1) fail("a number is too long");
    value |= (byte & 0x7FU) << shift;
    if (byte < 0x80) return {value, next};
  }
  fail("the data is truncated");
}

}  // namespace recount::journal
