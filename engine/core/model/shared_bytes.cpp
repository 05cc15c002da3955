#include <recount/detail/shared_bytes.hpp>

#include <utility>

#include <boost/unordered/unordered_flat_set.hpp>

#include "engine/core/model/string_hash.hpp"

namespace recount::detail {

SharedBytes::SharedBytes(std::string_view bytes) : size_(bytes.size()) {
  // NOLINTNEXTLINE(modernize-avoid-c-arrays)
  auto block = std::make_shared_for_overwrite<char[]>(size_);
  bytes.copy(block.get(), size_);
  block_ = std::move(block);
}

struct SharedBytesPool::Store {
  // The hash and the equality that let the set be searched by a view.
  struct ByContents {
    using is_transparent = void;
    using is_avalanching = void;

    static std::string_view view(std::string_view bytes) { return bytes; }
    static std::string_view view(const SharedBytes& bytes) { return bytes.view(); }

    std::size_t operator()(const auto& key) const { return core::StringHash()(view(key)); }
    bool operator()(const auto& one, const auto& other) const { return view(one) == view(other); }
  };

  boost::unordered_flat_set<SharedBytes, ByContents, ByContents> blocks;
  std::size_t kept = 0;  // how many blocks the last sweep kept
};

SharedBytesPool::SharedBytesPool() = default;
SharedBytesPool::SharedBytesPool(SharedBytesPool&& other) noexcept = default;
SharedBytesPool& SharedBytesPool::operator=(SharedBytesPool&& other) noexcept = default;
SharedBytesPool::~SharedBytesPool() = default;

// A sweep waits until the pool has doubled, which keeps the cost for each new block constant.
SharedBytes SharedBytesPool::intern(std::string_view bytes) {
  constexpr std::size_t slack = 256;
  if (!store_) store_ = std::make_unique<Store>();
  auto& [blocks, kept] = *store_;
  if (const auto found = blocks.find(bytes); found != blocks.end()) return *found;
  if (blocks.size() >= 2 * kept + slack) {
    erase_if(blocks, [](const SharedBytes& block) { return block.is_only_copy(); });
    kept = blocks.size();
  }
  return *blocks.insert(SharedBytes(bytes)).first;
}

}  // namespace recount::detail
