#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "engine/capture/adapter/kind_adapter.hpp"
#include "engine/capture/kube/import_stats.hpp"
#include "engine/capture/order/cluster_identity.hpp"
#include "engine/capture/order/sort_key.hpp"

namespace recount::capture {

// Holds the observations of an import, on disk if they are many, until they can be put in order.
class Spool {
 public:
  // `run_length` is how many entries are sorted in memory at once.
  Spool(const AdapterRegistry& adapters, ImportStats& stats, std::size_t run_length);

  // Takes the observation's `json`, template hash and estimated time from `body`, if it has one.
  void add(Observation observation, Json body = {});
  // For one that was read back from a journal.
  void add_stored(const Observation& observation, bool is_journaled);

  [[nodiscard]] ClusterIdentity& cluster_identity() { return cluster_identity_; }

  // Ends the adding, leaves out what is from another cluster, and visits the entries of one object
  // at a time, in order of arrival.
  void drain(const std::function<void(std::vector<SortKey>&)>& visit);

  [[nodiscard]] Observation load(const SortKey& key) const;
  // Gives an entry that has a version its `content`, which few of them need.
  void hash_content(SortKey& key) const;
  [[nodiscard]] const Inventory& inventory() const { return inventory_; }
  // Of all the observations so far.
  [[nodiscard]] std::optional<Time> newest() const { return newest_; }
  [[nodiscard]] std::size_t run_length() const { return run_length_; }
  [[nodiscard]] std::size_t files() const { return files_.size(); }
  // The depth of each of the entries' kinds below its owners.
  [[nodiscard]] std::vector<int> depths() const;

 private:
  void add_key(const Observation& observation, Json body, bool is_journaled);
  void drop_foreign_files();
  [[nodiscard]] std::uint64_t content_of(const Observation& observation) const;

  const AdapterRegistry* adapters_;
  ImportStats* stats_;
  std::size_t run_length_;
  journal::TempFile observations_;
  Sorter by_object_;
  Sorter kindless_;
  Inventory inventory_;
  ClusterIdentity cluster_identity_;
  std::optional<Time> newest_;
  JsonParser parser_;
  mutable JsonParser content_parser_;
  std::map<std::string, std::uint32_t> files_;
  std::map<std::pair<std::string, std::string>, std::uint32_t> kinds_;
};

// Visits the runs of entries that have the same name, from a sorter that keeps them together.
void drain_by_object(Sorter& sorter, const std::function<void(std::vector<SortKey>&)>& visit);

}  // namespace recount::capture
