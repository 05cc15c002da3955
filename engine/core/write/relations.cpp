#include "engine/core/write/relations.hpp"

#include <algorithm>
#include <ranges>

#include "engine/core/state/engine_notes.hpp"

namespace recount::core {
namespace {

Outcome write_links(EngineImpl& impl, const Resource& child, const std::vector<Link>& links) {
  const std::string payload = encode(links);
  return impl.write({.type = RecordType::link, .resource = child.incarnation, .payload = payload},
                    {.earlier_links = child.links()});
}

std::vector<Incarnation> terminating_parents(const Resource& child, const StringPool& strings) {
  std::vector<Incarnation> parents;
  for (const Resource* parent : child.parents()) {
    if (is_terminating(*parent, strings)) parents.push_back(parent->incarnation);
  }
  return parents;
}

// Removes those of the resources that wait for nothing, from the last to the first, and then any
// parents that waited only for them.
void remove_finished(EngineImpl& impl, std::vector<Incarnation> candidates) {
  const StateStore& state = impl.state_store();
  while (!candidates.empty()) {
    const Resource* resource = state.find(candidates.back());
    candidates.pop_back();
    if (resource == nullptr || resource->machine->has_finalizer || resource->child_count() > 0 ||
        !is_terminating(*resource, state.strings))
      continue;
    std::ranges::copy(terminating_parents(*resource, state.strings),
                      std::back_inserter(candidates));
    impl.write({.type = RecordType::remove, .resource = resource->incarnation}).check();
  }
}

// Runs a change that may take the child away from its parents.
Outcome change_parents(EngineImpl& impl, const Resource& child, auto change) {
  std::vector<Incarnation> parents = terminating_parents(child, impl.state_store().strings);
  if (parents.empty()) return change();
  return impl.write_together([&] {
    Outcome outcome = change();
    remove_finished(impl, std::move(parents));
    return outcome;
  });
}

bool goes_with_its_parents(const Resource& child, const StateStore& state) {
  const auto is_going = [&](const Resource* parent) {
    return is_terminating(*parent, state.strings);
  };
  for (const Link& link : child.links()) {
    if (const Resource* owner = link.is_to_owner() ? state.resolve(link) : nullptr)
      return is_going(owner);
  }
  return std::ranges::all_of(child.parents(), is_going);
}

Outcome mark_terminating(EngineImpl& impl, Incarnation resource) {
  return impl.write({.type = RecordType::terminate, .resource = resource});
}

// Returns the root and the descendants that this has marked, each after one of its parents.
std::vector<Incarnation> mark_descendants(EngineImpl& impl, Incarnation root) {
  const StateStore& state = impl.state_store();
  std::vector<Incarnation> marked{root};
  for (std::size_t next = 0; next < marked.size(); ++next) {
    for (const Incarnation child : state.find(marked[next])->children() | std::views::keys) {
      if (goes_with_its_parents(*state.find(child), state) &&
          mark_terminating(impl, child) == Outcome::applied)
        marked.push_back(child);
    }
  }
  return marked;
}

void unlink_children_that_stay(EngineImpl& impl, const Resource& parent) {
  const StateStore& state = impl.state_store();
  for (const Incarnation incarnation : parent.children() | std::views::keys) {
    const Resource& child = *state.find(incarnation);
    if (is_terminating(child, state.strings)) continue;
    std::vector<Link> links = child.links();
    std::erase_if(links, [&](const Link& link) { return state.resolve(link) == &parent; });
    write_links(impl, child, links).check();
  }
}

}  // namespace

Outcome replace_links(EngineImpl& impl, const Resource& child, const std::vector<Link>& links) {
  const StateStore& state = impl.state_store();
  for (const Link& link : links) {
    const Resource* parent = state.resolve(link);
    if (parent != nullptr && std::ranges::count(child.parents(), parent) == 0 &&
        is_terminating(*parent, state.strings))
      return {.code = Outcome::refused, .why = to_string(parent->name) + " is terminating"};
  }
  return change_parents(impl, child, [&] { return write_links(impl, child, links); });
}

Outcome remove_resource(EngineImpl& impl, const Resource& resource) {
  return change_parents(impl, resource, [&] {
    return impl.write({.type = RecordType::remove, .resource = resource.incarnation});
  });
}

Outcome terminate_resource(EngineImpl& impl, const Resource& resource) {
  return impl.write_together([&] {
    Outcome outcome = mark_terminating(impl, resource.incarnation);
    std::vector<Incarnation> marked = mark_descendants(impl, resource.incarnation);
    for (const Incarnation parent : marked)
      unlink_children_that_stay(impl, *impl.state_store().find(parent));
    remove_finished(impl, std::move(marked));
    return outcome;
  });
}

}  // namespace recount::core
