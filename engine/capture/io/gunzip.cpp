#include "engine/capture/io/gunzip.hpp"

#include <array>
#include <new>

namespace recount::capture {

Gunzip::Gunzip() {
  constexpr int with_gzip_header = 16;
  if (inflateInit2(&stream_, MAX_WBITS + with_gzip_header) != Z_OK) throw std::bad_alloc();
}

std::string_view Gunzip::unpack(std::string_view packed, std::string& text) {
  std::array<char, 16U << 10U> block{};
  stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(packed.data()));
  stream_.avail_in = static_cast<uInt>(packed.size());
  do {
    stream_.next_out = reinterpret_cast<Bytef*>(block.data());
    stream_.avail_out = block.size();
    const int result = inflate(&stream_, Z_NO_FLUSH);
    text.append(block.data(), block.size() - stream_.avail_out);
    if (result == Z_STREAM_END) {
      inflateReset(&stream_);  // concatenated gzip files are read as one file
    } else if (result != Z_OK && result != Z_BUF_ERROR) {
      return stream_.msg != nullptr ? stream_.msg : "it cannot be unpacked";
    }
  } while (stream_.avail_in > 0 || stream_.avail_out == 0);
  return {};
}

}  // namespace recount::capture
