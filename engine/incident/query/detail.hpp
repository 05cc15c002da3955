#pragma once

// How a family adds its own facts and tables to the output of `status` and `report`.

#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <recount/kind.hpp>
#include <recount/rules.hpp>

#include "engine/core/replay/history_reader.hpp"

namespace recount::incident {

class ResourceView;

// What a family shows about one resource in addition to its status. Keys are in camelCase: JSON
// output uses them unchanged, and text output turns them into labels.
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
  // For each child, the heading that the report page groups it under. Groups are sorted by heading.
  std::map<Name, std::string> tiers;
};

// The rules and the time of the question, and the resource that the detail is for.
struct DetailContext {
  const Rules& rules;
  std::optional<Time> time;
  const core::ResourceState& resource;

  // The data of the resource's parent that runs the machine of `Kind`, or null if it has none.
  template <class Kind>
  [[nodiscard]] const typename Kind::Data* parent_data() const {
    for (const core::ResourceState& parent : resource.parents()) {
      if (parent.machine() == &Kind::definition)
        return static_cast<const typename Kind::Data*>(parent.data());
    }
    return nullptr;
  }
};

// Produces the Detail for the resources of one machine. Create it with `detailer`.
struct Detailer {
  const Definition* machine = nullptr;
  // `data` points to the `Data` of `machine`.
  std::optional<Detail> (*detail)(const void* data, const DetailContext& context) =
      [](const void* /*data*/, const DetailContext& /*context*/) {
        return std::optional<Detail>();
      };
  // Optional. Corrects the derived status that `status` shows, by what the machine cannot see.
  void (*refine)(const ResourceView& resource, Status& derived) = nullptr;
  // Whether `refine` reads captured objects. Loading those takes time, so it is done only if
  // needed.
  bool reads_objects = false;
};

// Wraps `detail`, a function that takes a `Kind::Data` and a DetailContext, as a Detailer.
template <class Kind, auto detail>
constexpr Detailer detailer() {
  return {&Kind::definition,
          [](const void* data, const DetailContext& context) -> std::optional<Detail> {
            return detail(*static_cast<const typename Kind::Data*>(data), context);
          }};
}

}  // namespace recount::incident
