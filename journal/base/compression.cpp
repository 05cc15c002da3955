#include "journal/base/compression.hpp"

#include <memory>

#include <zstd.h>

#include <recount/error.hpp>

namespace recount::journal {

std::string compress(std::string_view bytes) {
  constexpr int fastest_standard_level = 1;
  // The result is usually far smaller than the bound, so most of this buffer is never touched.
  const std::size_t bound = ZSTD_compressBound(bytes.size());
  // NOLINTNEXTLINE(modernize-avoid-c-arrays)
  const auto out = std::make_unique_for_overwrite<char[]>(bound);
  // Setting up a context costs as much as compressing some kilobytes, so each thread keeps one.
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                                  ZSTD_freeCCtx);
  if (!context) throw std::bad_alloc();
  const std::size_t size = ZSTD_compressCCtx(context.get(), out.get(), bound, bytes.data(),
                                             bytes.size(), fastest_standard_level);
  if (ZSTD_isError(size) != 0) throw Error(ZSTD_getErrorName(size));
  return {out.get(), size};
}

std::string decompress(std::string_view compressed) {
  // A Zstandard block takes at least 4 bytes and expands to at most 128 KiB. A declared size above
  // that ratio must be corrupt, and is rejected before any memory is allocated for it.
  constexpr std::size_t max_compression_ratio = 32768;
  const auto declared_size = ZSTD_getFrameContentSize(compressed.data(), compressed.size());
  if (declared_size > compressed.size() * max_compression_ratio)
    throw DamageError("its declared uncompressed size is impossible");
  std::string out(declared_size, '\0');
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                                  ZSTD_freeDCtx);
  if (!context) throw std::bad_alloc();
  const std::size_t size = ZSTD_decompressDCtx(context.get(), out.data(), out.size(),
                                               compressed.data(), compressed.size());
  if (ZSTD_isError(size) != 0) throw DamageError(ZSTD_getErrorName(size));
  return out;
}

}  // namespace recount::journal
