#pragma once

// Starts loading memory into the processor's cache. Nothing here affects a result.

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

namespace recount::detail {

inline constexpr std::size_t cache_line_size = 64;

// Prefetches `size` bytes, or only the first kilobytes of a large block.
[[gnu::always_inline]] inline void prefetch_bytes(const void* start, std::size_t size) {
  constexpr std::size_t most = 2048;
  if (size == 0) return;
  const char* bytes = static_cast<const char*>(start);
  const std::size_t last = std::min(size, most) - 1;
  for (std::size_t offset = 0; offset < last; offset += cache_line_size)
    __builtin_prefetch(bytes + offset);
  __builtin_prefetch(bytes + last);
  // Without this, g++ takes a function that only prefetches to have no effect, and drops its calls.
  asm volatile("");
}

// Prefetches the heap memory that values point to. It finds a struct's fields through
// RECOUNT_FIELDS. Any other class takes part if it has a friend `prefetch_heap`.
struct HeapPrefetcher {
  [[gnu::always_inline]] void operator()(const auto&... values) const { (visit(values), ...); }

  [[gnu::always_inline]] void visit(const std::string& text) const {
    // A short string is stored in the object itself.
    if (text.capacity() > std::string().capacity()) prefetch_bytes(text.data(), text.size());
  }
  template <class Item>
  [[gnu::always_inline]] void visit(const std::vector<Item>& items) const {
    if constexpr (!std::is_same_v<Item, bool>)
      prefetch_bytes(items.data(), items.size() * sizeof(Item));
  }
  template <class Value>
  [[gnu::always_inline]] void visit(const std::optional<Value>& optional) const {
    if (optional) visit(*optional);
  }
  template <class Value>
  [[gnu::always_inline]] void visit(const Value& value) const {
    if constexpr (requires { prefetch_heap(value); }) {
      prefetch_heap(value);
    } else if constexpr (requires(Value listed) { listed.visit_listed_fields(*this); }) {
      const_cast<Value&>(value).visit_listed_fields(*this);
    }
  }
};

}  // namespace recount::detail
