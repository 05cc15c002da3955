#pragma once

// An output buffer whose appends are inlined. Writing JSON is most of the work of an import, and
// each append to a std::string would be a function call.

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>

namespace recount::capture::redaction {

class JsonBuffer {
 public:
  [[gnu::always_inline]] void put(char character) { *grow_by(1) = character; }
  void put(std::string_view text) { std::ranges::copy(text, grow_by(text.size())); }

  // Writes the text in quotes, and returns true, if it needs no escaping and has none of " !@=<".
  bool try_put_word(std::string_view text) {
    char* const start = grow_by(text.size() + 2) + 1;
    start[-1] = start[text.size()] = '"';
    std::uint64_t special = 0;
    if (text.size() >= sizeof special) {
      const std::size_t last = text.size() - sizeof special;
      for (std::size_t at = 0; at < last; at += sizeof special)
        special |= special_bytes(copy<std::uint64_t>(&text[at], start + at));
      special |= special_bytes(copy<std::uint64_t>(&text[last], start + last));
    } else if (text.size() >= sizeof(std::uint32_t)) {
      const std::size_t last = text.size() - sizeof(std::uint32_t);
      special = special_bytes(copy<std::uint32_t>(&text.front(), start) << 32U |
                              copy<std::uint32_t>(&text[last], start + last));
    } else {
      std::uint64_t bytes = 'a' * ones;
      for (std::size_t at = 0; at < text.size(); ++at)
        bytes = bytes << 8U | copy<std::uint8_t>(&text[at], start + at);
      special = special_bytes(bytes);
    }
    if (special != 0) size_ -= text.size() + 2;
    return special == 0;
  }

  void put_quoted(std::string_view text) {
    if (!try_put_word(text)) put_escaped(text);
  }

  void put_escaped(std::string_view text) {
    constexpr std::string_view digits = "0123456789abcdef";
    put('"');
    for (const char character : text) {
      const auto byte = static_cast<std::uint8_t>(character);
      if (byte < ' ') {
        put("\\u00");
        put(digits[byte >> 4U]);
        put(digits[byte & 15U]);
        continue;
      }
      if (character == '"' || character == '\\') put('\\');
      put(character);
    }
    put('"');
  }

  // Writes the closing bracket, in place of the comma after the last element.
  void close(char bracket) {
    if (buffer_[size_ - 1] == ',') --size_;
    put(bracket);
  }

  [[nodiscard]] std::string take() {
    buffer_.resize(size_);
    return std::move(buffer_);
  }

 private:
  static constexpr std::size_t typical_size = 4096;
  static constexpr std::uint64_t ones = 0x0101010101010101;

  template <class Word>
  static std::uint64_t copy(const char* from, char* to) {
    Word word = 0;
    std::memcpy(&word, from, sizeof word);
    std::memcpy(to, &word, sizeof word);
    return word;
  }

  // Tests eight characters at once. The result is 0 if none of them is special.
  static std::uint64_t special_bytes(std::uint64_t bytes) {
    const auto below = [](std::uint64_t word, std::uint64_t limit) {
      return (word - limit * ones) & ~word;
    };
    return (below(bytes, '"' + 1) | below(bytes ^ ('<' * ones), 2) |
            below(bytes ^ ('@' * ones), 1) | below(bytes ^ ('\\' * ones), 1)) &
           (0x80 * ones);
  }

  [[gnu::always_inline]] char* grow_by(std::size_t size) {
    if (size_ + size > buffer_.size()) [[unlikely]]
      reserve(size);
    return &buffer_[std::exchange(size_, size_ + size)];
  }
  [[gnu::noinline]] void reserve(std::size_t size) {
    buffer_.resize(std::max(typical_size, 2 * (size_ + size)));
  }

  std::string buffer_;
  std::size_t size_ = 0;
};

}  // namespace recount::capture::redaction
