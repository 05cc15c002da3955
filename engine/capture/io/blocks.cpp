#include "engine/capture/io/blocks.hpp"

#include <archive.h>

namespace recount::capture {

bool open_reader(archive* reader, BlockSource& blocks) {
  const auto read = [](archive* /*reader*/, void* source, const void** bytes) -> la_ssize_t {
    std::string ignored;
    const std::string_view block = (*static_cast<BlockSource*>(source))(ignored);
    *bytes = block.data();
    return std::ssize(block);
  };
  return archive_read_open(reader, &blocks, nullptr, read, nullptr) == ARCHIVE_OK;
}

std::string_view next_block(archive* reader, std::string& read_error) {
  for (;;) {
    const void* bytes = nullptr;
    std::size_t size = 0;
    la_int64_t offset = 0;
    const int result = archive_read_data_block(reader, &bytes, &size, &offset);
    if (result < ARCHIVE_OK) read_error = error_of(reader);
    if (result != ARCHIVE_OK) return {};
    if (size > 0) return {static_cast<const char*>(bytes), size};
  }
}

std::string error_of(archive* reader) {
  const char* text = archive_error_string(reader);
  return text != nullptr ? text : "it cannot be unpacked";
}

}  // namespace recount::capture
