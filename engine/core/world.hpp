#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "engine/core/receipts.hpp"
#include "engine/core/resource.hpp"
#include "engine/core/ruleset.hpp"

namespace recount::core {

// The latest stretch in which a capture missed changes to a kind.
struct Gap {
  Stamp since;
  std::optional<Stamp> until;

  void serialize(auto& archive) { archive(since, until); }
};

// Every resource as of one record, with the indexes that find them. It runs no machine.
class World {
 public:
  struct Deadline {
    Time time;
    Incarnation resource{};

    auto operator<=>(const Deadline&) const = default;
  };

  [[nodiscard]] Resource* find(Incarnation incarnation) const {
    const auto found = resources_.find(incarnation);
    return found == resources_.end() ? nullptr : found->second.get();
  }
  [[nodiscard]] Resource* find(const Name& name) const;
  [[nodiscard]] std::size_t size() const { return resources_.size(); }
  [[nodiscard]] const std::map<Name, Resource*>& by_name() const { return named_; }
  // The groups and kinds that a machine has served.
  [[nodiscard]] std::vector<std::pair<std::string, std::string>> kinds_of(
      const Definition& machine) const;

  // A resource goes in and comes out with no links and no edges.
  Resource& insert(std::unique_ptr<Resource> resource);
  std::unique_ptr<Resource> extract(Resource& resource);

  // Returns the links that it had. The edges are the caller's business.
  std::vector<Link> exchange_links(Resource& child, std::vector<Link> links);
  // The resource that the link leads to now, if any.
  [[nodiscard]] Resource* resolve(const Link& link) const;
  // Those with a link by name that leads to `parent`, in order of incarnation.
  [[nodiscard]] std::vector<Resource*> awaiting(const Resource& parent) const;
  static void attach(Resource& child, Resource& parent);
  static void detach(Resource& child, Resource& parent);
  [[nodiscard]] static bool would_close_cycle(const Resource& child, const Resource& parent);

  // To be called whenever a resource's timers may have changed.
  void requeue(Resource& resource);
  [[nodiscard]] std::optional<Deadline> next_deadline() const {
    return deadlines_.empty() ? std::nullopt : std::optional(*deadlines_.begin());
  }

  Sequence head{};
  Time time = Time::min();  // of the last record that had one
  Ruleset ruleset;          // that the last record was written under
  std::map<std::pair<std::string, std::string>, Gap> gaps;  // by group and kind
  Receipts receipts;

 private:
  void queue(Resource& resource, std::optional<Time> deadline);

  boost::unordered_flat_map<Incarnation, std::unique_ptr<Resource>, std::hash<Incarnation>>
      resources_;
  std::map<Name, Resource*> named_;
  std::map<const Definition*, std::set<std::pair<std::string, std::string>>> kinds_;
  std::map<Name, std::set<Incarnation>> linked_by_name_;
  std::set<Deadline> deadlines_;
};

}  // namespace recount::core
