#pragma once

#include <random>
#include <span>
#include <string>
#include <vector>

#include <recount/detail/schema.hpp>
#include <recount/time.hpp>

namespace recount::runtime {

// Makes up values, from few enough choices that those of different events often meet.
class ValueGenerator {
 public:
  ValueGenerator(unsigned seed, std::vector<std::string> words)
      : random_(seed), words_(std::move(words)) {}

  [[nodiscard]] std::size_t below(std::size_t limit) { return random_() % limit; }
  [[nodiscard]] Duration duration();
  // Narrows the texts to a few of the words, until the next call.
  void choose_words();
  // The stored form of a value. Where the schema is opaque, it will not be readable.
  [[nodiscard]] std::string value(const detail::Schema& schema, Time now);

 private:
  void put(std::span<const detail::SchemaNode> tree, Time now, std::string& out);
  [[nodiscard]] std::int64_t number(std::size_t labels);

  std::mt19937 random_;
  std::vector<std::string> words_;
  std::vector<std::string> chosen_;
};

}  // namespace recount::runtime
