#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>
#include <vector>

namespace recount::detail {

// Stands for a text in one Texts, and is never stored.
enum class StringId : std::uint32_t { empty, ready };

// The texts of statuses, each held once, so that a status is small and is compared as numbers.
class StringPool {
 public:
  StringPool();
  StringPool(StringPool&& other) noexcept;
  StringPool& operator=(StringPool&& other) noexcept;
  ~StringPool();

  [[nodiscard]] std::string_view operator[](StringId id) const {
    return views_[static_cast<std::size_t>(id)];
  }

  [[nodiscard, gnu::always_inline]] bool is(StringId id, std::string_view text) const {
    const std::string_view own = (*this)[id];
    return own.size() == text.size() &&
           (text.empty() || std::memcmp(own.data(), text.data(), text.size()) == 0);
  }

  [[nodiscard]] StringId intern(std::string_view text) {
    return text.empty() ? StringId::empty : find_or_add(text);
  }
  // Most text is the same as last time, and comparing is cheaper than searching.
  [[nodiscard, gnu::always_inline]] StringId intern(std::string_view text, StringId hint) {
    if (text.empty()) return StringId::empty;
    return is(hint, text) ? hint : find_or_add(text);
  }
  // For a name that is declared in code. It is never swept away.
  StringId pin(std::string_view text) { return pin(intern(text)); }
  StringId pin(StringId id);

  [[nodiscard]] std::size_t size() const;
  // One flag for each id, of which those that are pinned are set.
  [[nodiscard]] std::vector<bool> pinned() const;
  // Forgets those that are not flagged. Their ids will be used again.
  void sweep(const std::vector<bool>& used);

 private:
  struct Store;

  StringId find_or_add(std::string_view text);

  std::vector<std::string_view> views_;
  std::unique_ptr<Store> store_;
};

}  // namespace recount::detail
