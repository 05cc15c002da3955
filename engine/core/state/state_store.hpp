#pragma once

// The whole in-memory state of a journal.

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>

#include <recount/detail/codec.hpp>

#include "engine/core/model/ruleset.hpp"
#include "engine/core/state/deadline_queue.hpp"
#include "engine/core/state/idempotency_keys.hpp"
#include "engine/core/state/resource_pool.hpp"
#include "engine/core/state/state_observer.hpp"

namespace recount::core {

// The latest period in which a capture missed changes to a kind.
struct Gap {
  Stamp since;
  std::optional<Stamp> until;  // empty while the gap is still open

  void serialize(auto& archive) { archive(since, until); }
};

// Every resource as of one record, with indexes by incarnation, name, link and timer deadline. A
// snapshot is an encoded StateStore.
//
// The store runs no machine: the Fold owns it and makes the changes. It has no lock of its own. In
// a live engine, the engine's lock protects it.
class StateStore {
 public:
  using Deadline = DeadlineQueue::Deadline;

  // Returns null if there is no such resource, as does `find` by name.
  [[nodiscard]] Resource* find(Incarnation incarnation) const {
    const CacheEntry& cached = cache_[number(incarnation) & (cache_.size() - 1)];
    if (cached.incarnation == incarnation) [[likely]]
      return cached.resource;
    const auto found = by_incarnation_.find(incarnation);
    return found == by_incarnation_.end() ? nullptr : found->second;
  }
  // Starts loading the memory that `find` will read.
  void prefetch_lookup(Incarnation incarnation) const {
    __builtin_prefetch(&cache_[number(incarnation) & (cache_.size() - 1)]);
  }
  [[nodiscard]] Resource* find(const Name& name) const;
  [[nodiscard]] std::size_t size() const { return by_incarnation_.size(); }
  // These two sort all the resources on each call.
  [[nodiscard]] std::vector<Resource*> sorted_by_name() const;
  [[nodiscard]] std::vector<Resource*> sorted_by_incarnation() const;
  // Visits the resources in no particular order, and yields the lock after each. One that is
  // created or removed meanwhile is visited or not.
  void for_each(ReadLock& lock, auto visit) const {
    // NOLINTNEXTLINE(modernize-loop-convert): a pool may be added while the lock is released
    for (std::size_t pool = 0; pool < pools_.size(); ++pool) {
      pools_[pool]->for_each([&](const Resource& resource) {
        visit(resource);
        lock.yield();
      });
    }
  }

  [[nodiscard]] const ResourcePool& pool_of(const Resource& resource) const {
    return *pools_[resource.pool];
  }
  // Returns null if the machine has no pool yet.
  [[nodiscard]] const ResourcePool* pool_of(const Definition& machine) const;
  [[nodiscard]] const std::vector<std::unique_ptr<ResourcePool>>& pools() const { return pools_; }
  // Returns the machine's pool, and adds the pool if it is new. `machine` is null if this build
  // lacks the machine.
  [[nodiscard]] ResourcePool& pool(std::string_view name, const Definition* machine);

  // Returns the derived status or, if this build lacks the machine, the recorded status.
  [[nodiscard]] PackedStatus packed_status_of(const Resource& resource) const;
  [[nodiscard]] Status status_of(const Resource& resource) const {
    return packed_status_of(resource).status(strings);
  }

  // `insert` adds a resource to the indexes and `extract` removes it. In both cases the resource
  // must have no links, parents or children. `insert` returns false, and does nothing, if the name
  // or the incarnation is taken.
  bool insert(Resource& resource);
  void extract(Resource& resource);
  // Frees a resource that is not in the indexes.
  void destroy(Resource& resource) { pools_[resource.pool]->deallocate(resource); }
  void reserve(std::size_t resources);
  // Makes the cache of `find` large enough for that many consecutive incarnations.
  void reserve_cache(std::size_t incarnations);
  // Takes over all the resources of another partition, which must then be destroyed. The resources
  // keep their addresses. It is defined in resource_move.cpp.
  void absorb(StateStore& other);

  // Replaces the child's links, and returns the old ones. The caller must then `attach` and
  // `detach` parents to match.
  std::vector<Link> exchange_links(Resource& child, std::vector<Link> links);
  // Returns the resource that the link currently refers to, or null.
  [[nodiscard]] Resource* resolve(const Link& link) const;
  // Returns the resources with a link by name that resolves to `parent`, sorted by incarnation.
  [[nodiscard]] std::vector<Resource*> children_linked_to(const Resource& parent) const;
  // These two add and remove the edge between a child and a parent, without notifying the parent.
  static void attach(Resource& child, Resource& parent);
  static void detach(Resource& child, Resource& parent);
  // Whether `child` is `parent` itself or one of its ancestors.
  [[nodiscard]] static bool would_close_cycle(const Resource& child, const Resource& parent);

  // Updates the index of deadlines. Call it whenever a resource's timers may have changed.
  void reschedule(Resource& resource) {
    if (resource.machine != nullptr && !resource.machine->timers.empty())
      reschedule_timers(resource);
  }
  [[nodiscard]] std::optional<Deadline> next_deadline() const {
    const Deadline* earliest = deadlines_.earliest();
    return earliest == nullptr ? std::nullopt : std::optional(*earliest);
  }
  [[nodiscard]] bool has_timer_due(Time limit) const {
    const Deadline* earliest = deadlines_.earliest();
    return earliest != nullptr && earliest->time <= limit;
  }

  // Observers; see state_observer.hpp. They are not part of the state.

  // The observer is called for as long as it exists. Any thread may destroy it.
  void add_observer(std::weak_ptr<StateObserver> observer) const;
  // The Fold calls it before each change that StateObserver::before_change lists.
  void before_change(const Resource& resource) const {
    if (!observers_.empty()) [[unlikely]]
      tell_observers(&StateObserver::before_change, resource);
  }
  // While the result exists, no string is freed and no idempotency key is dropped.
  [[nodiscard]] std::shared_ptr<const void> pin() const { return pin_; }
  // Drops the keys that have expired by `time`.
  void expire_keys() {
    if (idempotency_keys.has_expired_key(time) && pin_.use_count() == 1)
      idempotency_keys.expire(time);
  }

  // Checksums; see data_checksum.hpp. None is kept until `start_checksums`.

  // Hashes every driven resource, again if need be, and counts no pool as changed.
  void start_checksums();
  // Call it before or after each change to a resource's instance.
  void note_changed(Resource& resource) {
    if (resource.checksum != 0) forget_checksum(resource);
  }
  // The resources that may have changed since the last `update_checksums`. Some may be gone.
  [[nodiscard]] std::span<Resource* const> unhashed() const { return unhashed_; }
  // Hashes those resources, so that each pool's `checksum` is current.
  void update_checksums(Encoder& scratch);

  // Sets or clears how a changed machine imitates its earlier revision. Checksums must be started
  // again afterwards.
  void set_earlier_revision(const Definition& machine, std::unique_ptr<const EarlierRevision> how);

  // Frees the strings that no status uses, if enough strings have been added since the last sweep.
  // The caller must hold no other StringIds, such as those in transitions.
  void sweep_unused_strings();

  Sequence head{};                      // the last record that was applied
  Time time = Time::min();              // the time of the last record whose time is known
  Ruleset ruleset;                      // the ruleset that the last record was written under
  std::optional<HostRules> host_rules;  // the rest of those rules, if the journal stores it
  UniqueIndexes unique_indexes;         // those that the rules had
  Time down_until = Time::min();        // the end of the latest downtime that was recorded
  std::map<std::pair<std::string, std::string>, Gap> gaps;  // by group and kind
  IdempotencyKeys idempotency_keys;
  StringPool strings;

 private:
  // The hash and the equality that let a set of resources be searched by name.
  struct ByName {
    using is_transparent = void;

    // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): used only within one expression
    static const Name& name_of(const Name& name) { return name; }
    static const Name& name_of(const Resource* resource) { return resource->name; }
    static std::size_t hash(const Name& name);

    std::size_t operator()(const auto& key) const { return hash(name_of(key)); }
    bool operator()(const auto& one, const auto& other) const {
      return name_of(one) == name_of(other);
    }
  };

  // Says which resource has that incarnation. The resource is null if there is none.
  struct CacheEntry {
    Incarnation incarnation{};
    Resource* resource = nullptr;
  };

  CacheEntry& cache_entry(Incarnation incarnation) {
    return cache_[number(incarnation) & (cache_.size() - 1)];
  }
  void forget_checksum(Resource& resource);
  void reschedule_timers(Resource& resource);
  void tell_observers(void (StateObserver::*call)(const Resource&), const Resource& resource) const;

  std::vector<std::unique_ptr<ResourcePool>> pools_;
  boost::unordered_flat_map<Incarnation, Resource*> by_incarnation_;
  // A direct-mapped cache of `by_incarnation_`. It is indexed by the low bits of the incarnation,
  // so its size is a power of two.
  std::vector<CacheEntry> cache_{CacheEntry()};
  boost::unordered_flat_set<Resource*, ByName, ByName> by_name_;
  // For each name, the children that link to it, whether or not a resource has that name.
  boost::unordered_flat_map<Name, std::set<Incarnation>, ByName, ByName> linked_by_name_;
  DeadlineQueue deadlines_;
  std::size_t strings_after_sweep_ = 0;  // how many strings the last sweep kept
  bool keeps_checksums_ = false;
  std::vector<Resource*> unhashed_;
  mutable std::vector<std::weak_ptr<StateObserver>> observers_;
  std::shared_ptr<const void> pin_ = std::make_shared<bool>();
};

}  // namespace recount::core
