#pragma once

// Interns the strings that statuses contain.

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>
#include <vector>

namespace recount::detail {

// Identifies a string within one StringPool. Ids are never stored. Every pool starts with the empty
// string and "Ready".
enum class StringId : std::uint32_t { empty, ready };

// Holds one copy of each string, so that a status is small and can be compared by comparing
// numbers. An id, and a view of its string, stay valid until a `sweep` frees the string. The pool
// has no lock.
class StringPool {
 public:
  StringPool();
  StringPool(StringPool&& other) noexcept;
  StringPool& operator=(StringPool&& other) noexcept;
  ~StringPool();

  [[nodiscard]] std::string_view operator[](StringId id) const {
    return views_[static_cast<std::size_t>(id)];
  }

  // A hash of the id's text, which is the same in every pool.
  [[nodiscard]] std::uint64_t hash(StringId id) const {
    return hashes_[static_cast<std::size_t>(id)];
  }

  // Whether the id stands for that text.
  [[nodiscard, gnu::always_inline]] bool is(StringId id, std::string_view text) const {
    const std::string_view own = (*this)[id];
    return expected(own.size() == text.size()) &&
           (text.empty() || expected(std::memcmp(own.data(), text.data(), text.size()) == 0));
  }

  // Returns the id of the text, and adds the text if it is new.
  [[nodiscard]] StringId intern(std::string_view text) {
    return text.empty() ? StringId::empty : find_or_add(text);
  }
  // The same, but first tries `hint`. A status usually has the same text as last time, and
  // comparing is cheaper than a hash lookup.
  [[nodiscard, gnu::always_inline]] StringId intern(std::string_view text, StringId hint) {
    if (text.empty()) return StringId::empty;
    return is(hint, text) ? hint : find_or_add(text);
  }
  // Interns a name that is declared in code, such as a state's, and protects it from `sweep`.
  StringId pin(std::string_view text) { return pin(intern(text)); }
  StringId pin(StringId id);

  [[nodiscard]] std::size_t size() const;
  // Returns one flag for each id, which is set if the id is pinned.
  [[nodiscard]] std::vector<bool> pinned() const;
  // Frees each string whose flag is not set, so that its id can be reused. Start from `pinned()`.
  void sweep(const std::vector<bool>& used);

 private:
  struct Store;

  // Left to itself, the compiler guesses that two values differ.
  [[gnu::always_inline]] static bool expected(bool is_true) {
    return __builtin_expect(static_cast<long>(is_true), 1) != 0;
  }
  StringId find_or_add(std::string_view text);

  std::vector<std::string_view> views_;  // indexed by id
  std::vector<std::uint64_t> hashes_;    // indexed by id
  std::unique_ptr<Store> store_;
};

}  // namespace recount::detail
