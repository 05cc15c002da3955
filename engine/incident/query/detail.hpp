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
  using Strings = std::vector<std::string>;
  struct Fact {
    std::string key;
    std::variant<std::string, Strings> value;
  };
  struct Table {
    std::string key;
    Strings columns;
    std::vector<Strings> rows;
  };

  std::vector<Fact> facts;
  std::vector<Table> tables;
  Strings remarks;  // whole sentences
  // The headings that its children go under, which sort in their order.
  std::map<Name, std::string> tiers;
};

// The rules and the time of the question.
struct DetailContext {
  const Rules& rules;
  std::optional<Time> time;
};

struct Detailer {
  const Definition* machine = nullptr;
  // `data` is that machine's.
  std::optional<Detail> (*detail)(const void* data, const DetailContext& context) = nullptr;
};

template <class Kind, auto detail>
constexpr Detailer detailer() {
  return {&Kind::definition,
          [](const void* data, const DetailContext& context) -> std::optional<Detail> {
            return detail(*static_cast<const typename Kind::Data*>(data), context);
          }};
}

}  // namespace recount::incident
