#include "engine/core/api/listing.hpp"

#include <algorithm>
#include <limits>
#include <ranges>
#include <tuple>

#include <boost/unordered/unordered_flat_set.hpp>

#include "engine/core/model/known_names.hpp"
#include "engine/core/write/engine_impl.hpp"

namespace recount::core {
namespace {

// A Filter whose names have been checked against one machine.
class Matcher {
 public:
  Matcher(const Definition& machine, const Filter& filter, const StateStore& state_store,
          const detail::KnownNames& known)
      : machine_(&machine), filter_(&filter), state_store_(&state_store) {
    if (!filter.state.empty()) known.check_state(filter.state);
    if (!filter.condition.empty()) known.check_condition(filter.condition);
    const auto state = std::ranges::find(machine.states, filter.state, &detail::StateType::name);
    if (state != machine.states.end())
      state_ = detail::StateSet{1} << (state - machine.states.begin());
    if (filter.index.empty() && filter.value.empty()) return;
    const auto found = std::ranges::find(machine.indexes, filter.index, &detail::IndexType::name);
    if (found == machine.indexes.end())
      throw_unknown_name(machine, "index", filter.index, machine.indexes);
    index = static_cast<std::size_t>(found - machine.indexes.begin());
  }

  [[nodiscard]] bool matches(const Resource& resource) const {
    return resource.machine == machine_ && (!filter_->after || resource.name > *filter_->after) &&
           matches_apart_from_position(resource) && (!index || has_value(resource, *index));
  }
  // For a resource that was found after `Filter::after`, and through the filter's index.
  [[nodiscard]] bool matches_apart_from_position(const Resource& resource) const {
    const Name& name = resource.name;
    return is_in_state(resource) && has_condition(resource) &&
           (filter_->name.empty() || name.name == filter_->name) &&
           (!filter_->space || name.space == *filter_->space) && is_of_kind(name, filter_->kind);
  }

  std::optional<std::size_t> index;

 private:
  // In a Past, the state may be one that the machine no longer has.
  [[nodiscard]] bool is_in_state(const Resource& resource) const {
    if (filter_->state.empty()) return true;
    if (state_ != 0) return (resource.instance->states & state_) != 0;
    return state_store_->status_of(resource).is_in(filter_->state);
  }

  [[nodiscard]] bool has_condition(const Resource& resource) const {
    if (filter_->condition.empty()) return true;
    for (const StatusEntry& entry : resource.instance->entries.span()) {
      if (entry.category == StatusEntry::Category::condition &&
          state_store_->strings[entry.name] == filter_->condition)
        return entry.status == filter_->status;
    }
    return filter_->status == Truth::unknown;
  }

  [[nodiscard]] bool has_value(const Resource& resource, std::size_t position) const try {
    return !filter_->value.empty() && index_value(resource, position) == filter_->value;
  } catch (const MachineError&) {
    return false;
  }

  const Definition* machine_;
  const Filter* filter_;
  const StateStore* state_store_;
  detail::StateSet state_ = 0;
};

// Lets a read show the state as it was at the start. A resource that is about to change before the
// read has reached it is considered at once, and is skipped later.
class EarlyReader final : public StateObserver {
 public:
  // `consider` is given each such resource that existed at `head`.
  EarlyReader(Sequence head, std::function<bool(const Resource&)> is_ahead,
              std::function<void(const Resource&)> consider)
      : head_(head), is_ahead_(std::move(is_ahead)), consider_(std::move(consider)) {}

  // An exception belongs to the reader, and not to the thread that is making the change.
  void before_change(const Resource& resource) override {
    try {
      if (is_unread(resource) && is_ahead_(resource)) {
        considered_.insert(resource.incarnation);
        consider_(resource);
      }
    } catch (...) {
      error_ = std::current_exception();
    }
  }
  [[nodiscard]] bool is_unread(const Resource& resource) const {
    return resource.incarnation <= head_ && !considered_.contains(resource.incarnation);
  }
  // Returns the record that the read shows.
  [[nodiscard]] Sequence finish() const {
    if (error_) std::rethrow_exception(error_);
    return head_;
  }

 private:
  Sequence head_;
  std::function<bool(const Resource&)> is_ahead_;
  std::function<void(const Resource&)> consider_;
  boost::unordered_flat_set<Incarnation> considered_;
  std::exception_ptr error_;
};

// The first name that could be in the namespace, and that comes after a name which is not.
Name next_in_namespace(const Name& name, const std::string& space) {
  return {name.group, name.space < space ? name.kind : name.kind + '\0',
          name.space < space ? space : ""};
}

// Calls `visit` with each resource of the filter's value and namespace, in order of name, until
// that returns false. `reached` is the last name that has been passed, and is kept up to date
// whenever the lock is yielded.
void walk(const auto& entries, const Filter& filter, std::optional<Name>& reached, ReadLock& lock,
          auto visit) {
  const auto resume = [&] {
    return reached ? entries.upper_bound(KindIndex::Position{filter.value, *reached})
                   : entries.lower_bound(KindIndex::Position{filter.value, Name()});
  };
  for (auto entry = resume(); entry != entries.end();) {
    const auto [value, name] = KindIndex::Order::position_of(*entry);
    if (value != filter.value) return;
    if (filter.space && name.space != *filter.space) {
      entry =
          entries.lower_bound(KindIndex::Position{value, next_in_namespace(name, *filter.space)});
      continue;
    }
    if (!visit(KindIndex::resource_of(*entry))) return;
    if (lock.should_yield()) {
      reached = name;
      lock.run_unlocked([] {});
      entry = resume();
    } else {
      ++entry;
    }
  }
}

}  // namespace

void check_not_beyond_head(Sequence sequence, Sequence head) {
  if (sequence <= head) return;
  throw UsageError(
      fmt::format("there is no record {}; the last is {}", number(sequence), number(head)));
}

std::optional<Name> only_name_of(const Filter& filter) {
  if (filter.kind.find('/') == std::string::npos || !filter.space || filter.name.empty())
    return std::nullopt;
  return make_name(filter.kind, *filter.space, filter.name);
}

void ResourceLister::collect_one(const Resource& resource) const {
  detail::ErasedView view{.ref = ref_to(*engine_, resource),
                          .name = resource.name,
                          .version = resource.version,
                          .created = resource.created,
                          .status = checked_status(*state_store_, resource),
                          .data = resource.instance->data(),
                          .summary = resource.instance->summary()};
  view.status.known_names.earlier_states = earlier_states_;
  (*collect_)(view);
}

void ResourceLister::collect_matching(const Definition& machine, const Filter& filter) const {
  const Matcher matcher(machine, filter, *state_store_, {&machine, earlier_states_});
  std::vector<const Resource*> found;
  const auto consider = [&](const Resource& resource) {
    if (matcher.matches(resource)) found.push_back(&resource);
  };
  if (const std::optional<Name> name = only_name_of(filter)) {
    if (const Resource* named = state_store_->find(*name)) consider(*named);
  } else if (const ResourcePool* pool = state_store_->pool_of(machine)) {
    pool->for_each(consider);
  }
  std::ranges::sort(found, {}, &Resource::name);
  found.resize(std::min(found.size(), filter.limit.value_or(found.size())));
  for (const Resource* resource : found) collect_one(*resource);
}

Sequence ResourceLister::collect_matching(const Definition& machine, const Filter& filter,
                                          ReadLock& lock) const {
  const Matcher matcher(machine, filter, *state_store_, {&machine});
  std::size_t missing = filter.limit.value_or(std::numeric_limits<std::size_t>::max());
  if (only_name_of(filter)) collect_matching(machine, filter);
  if (only_name_of(filter) || missing == 0) return state_store_->head;

  const KindIndex& index = EngineImpl::of(*engine_).index_of(machine, lock);
  std::optional<Name> reached = filter.after;
  const auto early = std::make_shared<EarlyReader>(
      state_store_->head,
      [&](const Resource& resource) {
        return resource.machine == &machine && (!reached || resource.name > *reached);
      },
      [&](const Resource& resource) {
        if (matcher.matches(resource)) collect_one(resource);
      });
  state_store_->add_observer(early);
  const auto visit = [&](const Resource& resource) {
    if (!early->is_unread(resource) || !matcher.matches_apart_from_position(resource)) return true;
    collect_one(resource);
    return --missing > 0;
  };
  if (matcher.index) {
    walk(index.by_value(*matcher.index), filter, reached, lock, visit);
  } else {
    walk(index.by_name(), filter, reached, lock, visit);
  }
  return early->finish();
}

Sequence ResourceLister::collect_children(const Resource& parent, const Definition& machine,
                                          ReadLock& lock) const {
  const auto keys = parent.relations().children | std::views::keys;
  std::vector<Incarnation> children(keys.begin(), keys.end());
  Incarnation reached{};
  const auto early = std::make_shared<EarlyReader>(
      state_store_->head,
      [&](const Resource& child) {
        return child.machine == &machine && child.incarnation > reached;
      },
      [&, wanted = parent.incarnation](const Resource& child) {
        if (std::ranges::count(child.parents(), wanted, &Resource::incarnation) > 0)
          collect_one(child);
      });
  state_store_->add_observer(early);
  const auto sort = [&] { std::ranges::sort(children); };
  constexpr std::size_t few = 1000;
  children.size() <= few ? sort() : lock.run_unlocked(sort);
  for (const Incarnation incarnation : children) {
    const Resource* child = state_store_->find(reached = incarnation);
    if (child != nullptr && child->machine == &machine && early->is_unread(*child))
      collect_one(*child);
    lock.yield();
  }
  return early->finish();
}

}  // namespace recount::core
