#include <recount/detail/byte_writer.hpp>

#include <gtest/gtest.h>

namespace recount::journal {
namespace {

// Each varint starts at every distance from the end of the buffer, and the buffer grows many times.
TEST(ByteWriter, WritesWhatTheFunctionsForAStringWrite) {
  for (std::size_t padding = 0; padding < 40; ++padding) {
    ByteWriter writer;
    std::string expected;
    const auto write = [padding](auto& out) {
      out += std::string(padding, 'x');
      for (unsigned bits = 64; bits-- > 0;) {
        const std::uint64_t value = std::uint64_t{1} << bits;
        put_varint(out, value);
        put_varint(out, value - 1);
        put_signed(out, -static_cast<std::int64_t>(value - 1));
        put_bytes(out, std::string(bits == padding ? 100'000 : bits, 'y'));
      }
    };
    write(writer);
    write(expected);
    EXPECT_TRUE(std::string_view(writer) == expected) << padding;
    EXPECT_TRUE(writer.take() == expected) << padding;
  }
}

TEST(ByteWriter, ContinuesAfterItIsTruncatedOrTaken) {
  ByteWriter writer;
  writer += "more than a short string holds";
  writer.truncate(4);
  writer.reserve(1000);
  put_varint(writer, 300);
  EXPECT_EQ(writer.take(), "more\xAC\x02");
  EXPECT_EQ(writer.size(), 0U);
  put_varint(writer, 7);
  EXPECT_EQ(writer.take(), "\x07");
}

}  // namespace
}  // namespace recount::journal
