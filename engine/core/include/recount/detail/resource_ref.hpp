#pragma once

// The untyped forms of Handle and View, through which the templates in <recount/handle.hpp> and
// <recount/engine.hpp> call the compiled library. Nothing here is public.

#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include <recount/kind.hpp>
#include <recount/name.hpp>
#include <recount/status.hpp>
#include <recount/time.hpp>

namespace recount {

class Engine;
template <class Kind>
class Handle;
template <class Kind>
struct View;

namespace detail {

// Identifies one resource of one engine.
struct Ref {
  Engine* engine = nullptr;
  Incarnation incarnation{};
  // A rollback frees the sequence numbers of its batch, so a later resource can get the incarnation
  // of a resource whose creation was rolled back. The epoch tells the two apart: the engine raises
  // its epoch at each such rollback, and gives each new resource the current epoch. Zero means that
  // the epoch is unknown, as for a resource that was read from the journal, and matches any epoch.
  std::uint32_t handle_epoch = 0;
  // Where the resource was in memory, or null. It may be gone, so this is only ever prefetched.
  const void* address = nullptr;
};

// A View without its types. `name`, `data` and `summary` point into the engine's state, and are
// valid only during the call of the ViewCollector.
struct ErasedView {
  Ref ref;
  const Name& name;
  Sequence version{};
  Time created{};
  Status status;
  const void* data = nullptr;
  const void* summary = nullptr;
};
using ViewCollector = std::function<void(ErasedView&)>;

// Returns a collector that appends a typed copy of each view to `views`.
template <class Kind>
ViewCollector collect_into(std::vector<View<Kind>>& views) {
  return [&views](ErasedView& view) {
    views.push_back({.handle = Handle<Kind>(view.ref),
                     .name = view.name,
                     .version = view.version,
                     .created = view.created,
                     .status = std::move(view.status),
                     .data = *static_cast<const typename Kind::Data*>(view.data),
                     .summary = *static_cast<const SummaryOf<Kind>*>(view.summary)});
  };
}

}  // namespace detail
}  // namespace recount
