#pragma once

#include <string>
#include <string_view>

#include <zlib.h>

namespace recount::capture {

// Unpacks gzip with zlib. libarchive would too, but it never checks the checksum, and so passes on
// a damaged log as a sound one.
class Gunzip {
 public:
  Gunzip();
  Gunzip(const Gunzip&) = delete;
  Gunzip& operator=(const Gunzip&) = delete;
  ~Gunzip() { inflateEnd(&stream_); }

  // Appends what the next bytes unpack to. Returns what is wrong with them, or else nothing.
  [[nodiscard]] std::string_view unpack(std::string_view packed, std::string& text);
  // Whether the bytes so far end where a file can.
  [[nodiscard]] bool is_complete() const { return stream_.total_in == 0; }

 private:
  z_stream stream_{};
};

}  // namespace recount::capture
