#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>
#include <vector>

namespace recount::detail {

// Stands for a text in one Texts, and is never stored.
enum class TextId : std::uint32_t { empty, ready };

// The texts of statuses, each held once, so that a status is small and is compared as numbers.
class Texts {
 public:
  Texts();
  Texts(Texts&& other) noexcept;
  Texts& operator=(Texts&& other) noexcept;
  ~Texts();

  [[nodiscard]] std::string_view operator[](TextId id) const {
    return views_[static_cast<std::size_t>(id)];
  }

  [[nodiscard, gnu::always_inline]] bool is(TextId id, std::string_view text) const {
    const std::string_view own = (*this)[id];
    return own.size() == text.size() &&
           (text.empty() || std::memcmp(own.data(), text.data(), text.size()) == 0);
  }

  [[nodiscard]] TextId id_of(std::string_view text) {
    return text.empty() ? TextId::empty : find_or_add(text);
  }
  // Most text is the same as last time, and comparing is cheaper than searching.
  [[nodiscard, gnu::always_inline]] TextId id_of(std::string_view text, TextId likely) {
    if (text.empty()) return TextId::empty;
    return is(likely, text) ? likely : find_or_add(text);
  }
  // For a name that is declared in code. It is never swept away.
  TextId pin(std::string_view text) { return pin(id_of(text)); }
  TextId pin(TextId id);

  [[nodiscard]] std::size_t size() const;
  // One flag for each id, of which those that are pinned are set.
  [[nodiscard]] std::vector<bool> pinned() const;
  // Forgets those that are not flagged. Their ids will be used again.
  void sweep(const std::vector<bool>& used);

 private:
  struct Store;

  TextId find_or_add(std::string_view text);

  std::vector<std::string_view> views_;
  std::unique_ptr<Store> store_;
};

}  // namespace recount::detail
