#pragma once

// The untyped forms of Handle and View, through which the templates in <recount/handle.hpp> and
// <recount/engine.hpp> call the compiled library. Nothing here is public.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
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
template <class Kind, template <class...> class Container>
ViewCollector collect_into(Container<View<Kind>>& views) {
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

// Returns the first `limit` of the views that `read(collector)` collects, in the order of `less`.
// The collector runs under the engine's lock, where a vector would take too long to grow.
template <class Kind>
std::vector<View<Kind>> collect_sorted(auto read, auto less,
                                       std::optional<std::size_t> limit = {}) {
  std::deque<View<Kind>> found;
  read(collect_into<Kind>(found));
  std::vector<View<Kind>*> order;
  order.reserve(found.size());
  for (View<Kind>& view : found) order.push_back(&view);
  const auto comes_first = [less](View<Kind>* left, View<Kind>* right) {
    return less(*left, *right);
  };
  if (!std::is_sorted(order.begin(), order.end(), comes_first))
    std::sort(order.begin(), order.end(), comes_first);
  order.resize(std::min(order.size(), limit.value_or(order.size())));
  std::vector<View<Kind>> views;
  views.reserve(order.size());
  for (View<Kind>* view : order) views.push_back(std::move(*view));
  return views;
}

// An event without its type. `position` is the event's index in the kind's Events.
struct ErasedEvent {
  std::size_t position = 0;
  const void* event = nullptr;
};

template <class Kind, class Event>
ErasedEvent erase_event(const Event& event) {
  static_assert(
      Kind::Events::template has<Event> && requires { Event::tag; },
      "recount: this kind has no row for this event; add it to the kind's Events, and give it a "
      "row");
  return {.position = Kind::Events::template position<Event>, .event = &event};
}

}  // namespace detail
}  // namespace recount
