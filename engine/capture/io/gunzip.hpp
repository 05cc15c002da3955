#pragma once

// Decompresses gzip data.

#include <string>
#include <string_view>

#include <zlib.h>

namespace recount::capture {

// A streaming gzip decoder on top of zlib. libarchive can decompress gzip too, but it never
// verifies the checksum, so it would pass a damaged log on as if it were intact.
class Gunzip {
 public:
  Gunzip();
  Gunzip(const Gunzip&) = delete;
  Gunzip& operator=(const Gunzip&) = delete;
  ~Gunzip() { inflateEnd(&stream_); }

  // Decompresses the next bytes and appends the result to `text`. Returns an error message, which
  // is empty on success.
  [[nodiscard]] std::string_view unpack(std::string_view packed, std::string& text);
  // Whether the bytes so far form complete gzip streams. False at the end of a file means that the
  // file was truncated.
  [[nodiscard]] bool is_complete() const { return stream_.total_in == 0; }

 private:
  z_stream stream_{};
};

}  // namespace recount::capture
