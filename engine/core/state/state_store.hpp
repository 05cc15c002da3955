#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <boost/unordered/unordered_flat_set.hpp>

#include "engine/core/model/ruleset.hpp"
#include "engine/core/state/idempotency_keys.hpp"
#include "engine/core/state/resource_pool.hpp"

namespace recount::core {

// The latest stretch in which a capture missed changes to a kind.
struct Gap {
  Stamp since;
  std::optional<Stamp> until;

  void serialize(auto& archive) { archive(since, until); }
};

// Every resource as of one record, with the indexes that find them. It runs no machine.
class StateStore {
 public:
  struct Deadline {
    Time time;
    Incarnation resource{};

    auto operator<=>(const Deadline&) const = default;
  };

  [[nodiscard]] Resource* find(Incarnation incarnation) const {
    Resource* hint = probe_cache(incarnation);
    if (hint != nullptr && hint->is_present && hint->incarnation == incarnation) return hint;
    const auto found = by_incarnation_.find(incarnation);
    return found == by_incarnation_.end() ? nullptr : *found;
  }
  // Quicker still, but it may be null, another resource, or one that has gone.
  [[nodiscard]] Resource* probe_cache(Incarnation incarnation) const {
    return cache_[number(incarnation) & (cache_.size() - 1)];
  }
  [[nodiscard]] Resource* find(const Name& name) const;
  [[nodiscard]] std::size_t size() const { return by_incarnation_.size(); }
  // These two sort.
  [[nodiscard]] std::vector<Resource*> sorted_by_name() const;
  [[nodiscard]] std::vector<Resource*> sorted_by_incarnation() const;

  [[nodiscard]] const ResourcePool& pool_of(const Resource& resource) const {
    return *pools_[resource.pool];
  }
  [[nodiscard]] const ResourcePool* pool_of(const Definition& machine) const;
  [[nodiscard]] const std::vector<std::unique_ptr<ResourcePool>>& pools() const { return pools_; }
  // Adds it if it is new.
  [[nodiscard]] ResourcePool& pool(std::string_view name, const Definition* machine);

  // Its derived status, or else the recorded one.
  [[nodiscard]] PackedStatus packed_status_of(const Resource& resource) const;
  [[nodiscard]] Status status_of(const Resource& resource) const {
    return packed_status_of(resource).status(strings);
  }

  // A resource goes in and comes out with no links and no edges. Returns false, and does nothing,
  // if its name or incarnation is taken.
  bool insert(Resource& resource);
  void extract(Resource& resource);
  // Of one that is not in the world.
  void destroy(Resource& resource) { pools_[resource.pool]->deallocate(resource); }
  void reserve(std::size_t resources);

  // Returns the links that it had. The edges are the caller's business.
  std::vector<Link> exchange_links(Resource& child, std::vector<Link> links);
  // The resource that the link leads to now, if any.
  [[nodiscard]] Resource* resolve(const Link& link) const;
  // Those with a link by name that leads to `parent`, in order of incarnation.
  [[nodiscard]] std::vector<Resource*> children_linked_to(const Resource& parent) const;
  static void attach(Resource& child, Resource& parent);
  static void detach(Resource& child, Resource& parent);
  [[nodiscard]] static bool would_close_cycle(const Resource& child, const Resource& parent);

  // To be called whenever a resource's timers may have changed.
  void reschedule(Resource& resource) {
    if (resource.machine != nullptr && !resource.machine->timers.empty())
      reschedule_timers(resource);
  }
  [[nodiscard]] std::optional<Deadline> next_deadline() const {
    return deadlines_.empty() ? std::nullopt : std::optional(*deadlines_.begin());
  }
  [[nodiscard]] bool has_timer_due(Time limit) const {
    return !deadlines_.empty() && deadlines_.begin()->time <= limit;
  }

  // Now and then forgets the texts that no status has. No other TextId may be in use.
  void sweep_unused_strings();

  Sequence head{};
  Time time = Time::min();  // of the last record that had one
  Ruleset ruleset;          // that the last record was written under
  std::map<std::pair<std::string, std::string>, Gap> gaps;  // by group and kind
  IdempotencyKeys idempotency_keys;
  StringPool strings;

 private:
  // Lets a set of resources be searched by name.
  struct ByName {
    using is_transparent = void;

    // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): it is used within the expression
    static const Name& name_of(const Name& name) { return name; }
    static const Name& name_of(const Resource* resource) { return resource->name; }
    static std::size_t hash(const Name& name);

    std::size_t operator()(const auto& key) const { return hash(name_of(key)); }
    bool operator()(const auto& one, const auto& other) const {
      return name_of(one) == name_of(other);
    }
  };

  struct ByIncarnation {
    using is_transparent = void;

    static Incarnation of(Incarnation incarnation) { return incarnation; }
    static Incarnation of(const Resource* resource) { return resource->incarnation; }

    std::size_t operator()(const auto& key) const { return number(of(key)); }
    bool operator()(const auto& one, const auto& other) const { return of(one) == of(other); }
  };

  void add_to_cache(Resource& resource) {
    cache_[number(resource.incarnation) & (cache_.size() - 1)] = &resource;
  }
  void reschedule_timers(Resource& resource);
  void schedule(Resource& resource, Time deadline);

  std::vector<std::unique_ptr<ResourcePool>> pools_;
  boost::unordered_flat_set<Resource*, ByIncarnation, ByIncarnation> by_incarnation_;
  std::vector<Resource*> cache_{nullptr};  // a power of two of them
  boost::unordered_flat_set<Resource*, ByName, ByName> by_name_;
  std::map<Name, std::set<Incarnation>> linked_by_name_;
  std::set<Deadline> deadlines_;
  std::size_t strings_after_sweep_ = 0;  // by the last sweep
};

}  // namespace recount::core
