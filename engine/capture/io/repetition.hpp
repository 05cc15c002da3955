#pragma once

// Recognises text that only repeats itself, such as the output of `yes`.

#include <cstdint>
#include <string>
#include <string_view>

namespace recount::capture {

// Measures how much of the end of a text is one piece of at most 64 KiB, repeated. To stay cheap it
// only samples the text until it finds a repetition, so it may miss the first MiB of one.
class RepetitionMeter {
 public:
  void add(std::string_view text);

  // The length of the repetition at the end of the text so far, or 0 if there is none.
  [[nodiscard]] std::uint64_t length() const { return length_; }
  // Whether the repeated piece is one byte that does not end a line.
  [[nodiscard]] bool is_one_byte() const { return is_one_byte_; }

 private:
  void measure_sample();

  std::string sample_;
  std::size_t bytes_until_sample_ = 0;
  std::uint64_t length_ = 0;
  bool is_one_byte_ = false;
};

}  // namespace recount::capture
