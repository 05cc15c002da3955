#pragma once

#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <recount/kind.hpp>
#include <recount/rules.hpp>

namespace recount::incident {

// What a family has to say of one resource besides its status. Keys are in camelCase: JSON has them
// as they are, and text makes labels of them.
struct Detail {
  using Words = std::vector<std::string>;
  struct Fact {
    std::string key;
    std::variant<std::string, Words> value;
  };
  struct Table {
    std::string key;
    Words columns;
    std::vector<Words> rows;
  };

  std::vector<Fact> facts;
  std::vector<Table> tables;
  Words remarks;  // whole sentences
  // The headings that its children go under, which sort in their order.
  std::map<Name, std::string> tiers;
};

// The rules and the time of the question.
struct Occasion {
  const Rules& rules;
  std::optional<Time> time;
};

struct Detailer {
  const Definition* machine = nullptr;
  // `data` is that machine's.
  std::optional<Detail> (*detail)(const void* data, const Occasion& occasion) = nullptr;
};

template <class Kind, auto detail>
constexpr Detailer detailer() {
  return {&Kind::definition,
          [](const void* data, const Occasion& occasion) -> std::optional<Detail> {
            return detail(*static_cast<const typename Kind::Data*>(data), occasion);
          }};
}

}  // namespace recount::incident
