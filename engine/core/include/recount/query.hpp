#pragma once

// The types with which a host lists and counts resources, through `Engine::list` and
// `Engine::counts`.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include <recount/name.hpp>
#include <recount/status.hpp>

namespace recount {

// Selects resources for `list`. A field that is left empty matches every resource. Listing throws
// UsageError if the machine has no such state or index, or lists every condition and lacks this
// one.
struct Filter {
  std::string kind;  // "group/Kind" or "Kind". Useful if one machine serves several kinds.
  std::optional<std::string> space;  // The namespace.
  std::string name;
  std::string state;  // A state of any region.
  // A condition type, which must have the status below. An absent condition counts as Unknown.
  std::string condition;
  Truth status = Truth::yes;
  // One of the machine's `indexes`, in which the resource must have the value below. No resource
  // has the empty value.
  std::string index;
  std::string value;
  // Only the resources whose names come after this name. For the next page of a list, give the name
  // of the last resource of the previous page. That resource need not exist any more.
  std::optional<Name> after;
  // At most this many resources. A page that has fewer is the last one.
  std::optional<std::size_t> limit;
};

// How many resources of one machine there are.
struct ResourceCounts {
  std::uint64_t total = 0;
  // Has every state of the machine, so `states.at("Stuck")` throws only for a wrong name.
  std::map<std::string, std::uint64_t, std::less<>> states;
  // Has each condition that the machine lists or a resource reports, with all three statuses. A
  // resource that lacks the condition counts as Unknown.
  std::map<std::string, std::map<Truth, std::uint64_t>, std::less<>> conditions;
  std::map<Health, std::uint64_t> health;  // Has every health.

  bool operator==(const ResourceCounts&) const = default;
};

}  // namespace recount
