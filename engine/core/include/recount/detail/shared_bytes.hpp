#pragma once

// Immutable bytes that many values share, such as the labels of all the Pods of one template.

#include <cstddef>
#include <memory>
#include <string_view>

namespace recount::detail {

// Copies share one block, and may be used on different threads.
class SharedBytes {
 public:
  SharedBytes() = default;
  explicit SharedBytes(std::string_view bytes);

  [[nodiscard]] std::string_view view() const { return {block_.get(), block_ ? size_ : 0}; }
  [[nodiscard]] bool is_only_copy() const { return block_.use_count() == 1; }
  bool operator==(const SharedBytes& other) const {
    return block_ == other.block_ || view() == other.view();
  }

 private:
  std::shared_ptr<const char[]> block_;  // NOLINT(modernize-avoid-c-arrays)
  std::size_t size_ = 0;
};

// Gives equal bytes the same block, which saves memory and lets them be compared by address. The
// results may outlive the pool. The pool has no lock.
class SharedBytesPool {
 public:
  SharedBytesPool();
  SharedBytesPool(SharedBytesPool&& other) noexcept;
  SharedBytesPool& operator=(SharedBytesPool&& other) noexcept;
  ~SharedBytesPool();

  // From time to time this also frees the blocks that only the pool holds.
  [[nodiscard]] SharedBytes intern(std::string_view bytes);

 private:
  struct Store;

  std::unique_ptr<Store> store_;  // null until it is needed
};

}  // namespace recount::detail
