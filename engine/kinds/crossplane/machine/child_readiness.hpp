#pragma once

// How a composite or a claim judges what is beneath it.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <recount/context.hpp>
#include <recount/kinds/crossplane.hpp>

namespace recount::crossplane {

struct Beneath {
  Standing standing;
  bool has_no_say = false;  // it is not Crossplane's, and has no Ready condition
};

// The linked children, of all kinds.
[[nodiscard]] std::map<Name, Beneath> children_of(const Context& context);

// What a capture shows of the children that an object names.
struct Assessment {
  std::vector<std::string> unready;
  std::vector<std::string> unknown;
  bool seems_ready = true;  // going by reports for those that are unknown
  bool is_empty = true;
};

// Without references, it goes by those linked children that `belongs` accepts.
[[nodiscard]] Assessment assess(const Common& common, const Context& context,
                                bool (*belongs)(const Standing&));
// Sets Ready to Unknown.
void say_unknown(Common& common, const Assessment& assessment);

// Takes a sighting of a composite or a claim. Of its conditions only Synced is a fact.
void take_sighting(Common& common, const detail::ObservedFields& appearance,
                   const std::optional<std::vector<detail::ChildReference>>& references);
void note_presence(Common& common, const Name& child, bool is_present);

}  // namespace recount::crossplane
