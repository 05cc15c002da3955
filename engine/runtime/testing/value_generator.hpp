#pragma once

// Generates random events for the explorer.

#include <random>
#include <span>
#include <string>
#include <vector>

#include <recount/detail/schema.hpp>
#include <recount/time.hpp>

namespace recount::runtime {

// Generates random values from their schemas. It draws from small sets of numbers and strings, so
// that the fields of different events are often equal, as guards tend to require.
class ValueGenerator {
 public:
  ValueGenerator(unsigned seed, std::vector<std::string> words)
      : random_(seed), words_(std::move(words)) {}

  // A random number from 0 to `limit - 1`.
  [[nodiscard]] std::size_t below(std::size_t limit) { return random_() % limit; }
  [[nodiscard]] Duration duration();
  // Picks a few of the words. Until the next call, every generated string is empty or one of those.
  void choose_words();
  // Returns the encoding of a random value. Times are chosen around `now`. If part of the schema is
  // opaque, the result will not decode.
  [[nodiscard]] std::string value(const detail::Schema& schema, Time now);

 private:
  void append_value(std::span<const detail::SchemaNode> tree, Time now, std::string& out);
  // A valid value of an enum with that many labels, or a small number if `labels` is zero.
  [[nodiscard]] std::int64_t number(std::size_t labels);

  std::mt19937 random_;
  std::vector<std::string> words_;
  std::vector<std::string> chosen_words_;
};

}  // namespace recount::runtime
