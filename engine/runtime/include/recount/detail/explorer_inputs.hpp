#pragma once

// The untyped forms in which an Explorer keeps its invariants and examples. Nothing here is public.

#include <cstddef>
#include <functional>
#include <string>

#include <recount/kind.hpp>
#include <recount/status.hpp>

namespace recount::detail {

// A check of every resource of one machine. `data` points to that machine's Data.
struct Invariant {
  std::string name;
  const Definition* machine = nullptr;
  std::function<bool(const void* data, const Status& status)> holds;
};

// An encoded event. `event` is its position among the machine's events.
struct Example {
  const Definition* machine = nullptr;
  std::size_t event = 0;
  std::string bytes;
};

}  // namespace recount::detail
