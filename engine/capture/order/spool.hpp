#pragma once

// Temporary storage for the observations of an import.

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "engine/capture/adapter/kind_adapter.hpp"
#include "engine/capture/clusters/cluster_identity.hpp"
#include "engine/capture/dumps/source_parts.hpp"
#include "engine/capture/kube/import_stats.hpp"
#include "engine/capture/order/future_times.hpp"
#include "engine/capture/order/prepared_object.hpp"
#include "engine/capture/redaction/redact.hpp"
#include "engine/capture/sorting/sort_key.hpp"

namespace recount::capture {

// An update, a patch or a binding whose audit record has no response. No value in it is hidden.
struct LoggedRequest {
  std::string body;
  std::string uri;
  std::string user_agent;

  void serialize(auto& archive) { archive(body, uri, user_agent); }
};

// Holds the observations of an import until all sources have been read and can be put in order. The
// observations go to a temporary file, and a SortKey for each goes to an external sorter. The Spool
// also builds the Inventory. The adapters and the stats must outlive it.
class Spool {
 public:
  // `run_length` is the number of keys that are sorted in memory at once.
  Spool(const AdapterRegistry& adapters, ImportStats& stats, std::size_t run_length, Time now);

  // Adds an observation from a capture. If `body` has a value, it supplies the observation's
  // `json` with the secrets hidden, its compared parts and, if the time is unknown, an estimated
  // time.
  void add(Observation observation, Json body = {});
  // Calls `read`. If that adds the prepared object, the spool uses the work that has been done. The
  // object must have been prepared with the spool's `hiding`.
  void with_prepared(std::optional<PreparedObject> object, const std::function<void()>& read);
  // Adds a write of `Form::unseen`, which `replace` can later turn into a version of the object.
  void add_request(Observation observation, const LoggedRequest& request);
  // Adds an observation that was read back from a journal. `is_journaled` is true if that journal
  // is the target of the import.
  void add_stored(Observation observation, bool is_journaled);
  // Call this after the last object of a list.
  void end_list(const std::string& file, ListId list, const ListEnd& end);

  // Prepares an observation of a source journal for `add_stored`. It hides the values that this
  // import hides, whatever that journal kept.
  void prepare_for_merge(Observation& observation, std::string_view journal_name);

  // These apply to the observations that are added afterwards. `folder` is the start of their
  // paths, or has no value if they come from several sources.
  void set_hiding(Hiding hiding) { hiding_ = hiding; }
  void set_source_folder(std::optional<std::string> folder) { source_folder_ = std::move(folder); }
  [[nodiscard]] Hiding hiding() const { return hiding_; }

  [[nodiscard]] ClusterIdentity& cluster_identity() { return cluster_identity_; }

  // Call this once, after the last `add`. Drops the files of other clusters, and returns the parts
  // of the sources, indexed by `SortKey::file`.
  [[nodiscard]] std::vector<SourcePart> finish();
  // Call this once, after `finish`. Visits the keys of one object at a time, in order of arrival.
  void drain(const std::function<void(std::vector<SortKey>&)>& visit);

  // For use during `drain`. Makes `key` stand for another observation of the same object and time.
  // `body` is the observation's object, before its values were hidden.
  void replace(SortKey& key, const Observation& observation, Json body = {});
  [[nodiscard]] LoggedRequest load_request(const SortKey& key) const;
  // A JSON array of the values that are hidden in the object. See `Redacted::originals`. It is
  // empty for a Secret, and for an object from a journal.
  [[nodiscard]] std::string load_originals(const SortKey& key) const;
  // The requests to delete a collection that have no response, by time of request.
  [[nodiscard]] std::span<const SortKey> collection_deletions(Scope scope, bool has_selector) const;

  // After `drain`, any thread may call this.
  [[nodiscard]] Observation load(const SortKey& key) const;
  // Computes `key.content` if it is not set yet. A key that has a resourceVersion needs the hash
  // only if it has a duplicate, so it is computed on demand.
  void hash_content(SortKey& key) const;
  // Whether two observations of equal `content` are known to hide different values.
  [[nodiscard]] bool hide_different_values(const SortKey& left, const SortKey& right) const;
  [[nodiscard]] const AdapterRegistry& adapters() const { return *adapters_; }
  [[nodiscard]] const Inventory& inventory() const { return inventory_; }
  [[nodiscard]] Inventory& inventory() { return inventory_; }
  // The newest time of all the observations so far.
  [[nodiscard]] std::optional<Time> newest() const { return newest_; }
  [[nodiscard]] std::size_t run_length() const { return run_length_; }
  // The `Inventory::owner_depth` of each kind, indexed by `SortKey::kind`.
  [[nodiscard]] std::vector<int> depths() const;

 private:
  enum class Origin : std::uint8_t { capture, source_journal, target_journal };

  using Extent = journal::TempFile::Extent;

  [[nodiscard]] PreparedObject take_or_prepare(const Observation& observation, Json body);
  void add_captured(Observation& observation, Json body, Extent unhidden);
  void add_key(const Observation& observation, Json body, Origin origin, Extent unhidden = {});
  void add_to_history(const SortKey& key, const Observation& observation);
  void add_kindless(const SortKey& key);
  void drop_manifests(std::vector<SortKey>& keys);
  void drop_foreign_files();
  [[nodiscard]] std::uint64_t content_of(const Observation& observation) const;

  const AdapterRegistry* adapters_;
  ImportStats* stats_;
  std::size_t run_length_;
  Hiding hiding_ = Hiding::unless_harmless;
  std::optional<std::string> source_folder_;
  std::optional<PreparedObject> prepared_;
  journal::TempFile observations_;
  // Patches must be applied before values are hidden, so this file has the values in clear.
  journal::TempFile unhidden_;
  std::map<std::pair<Scope, bool>, std::vector<SortKey>> collection_deletions_;
  Sorter by_object_;
  // Audit records that give only the API resource name. Their kind is looked up in `finish`.
  Sorter kindless_;
  Inventory inventory_;
  ClusterIdentity cluster_identity_;
  std::optional<Time> newest_;
  JsonParser parser_;
  mutable JsonParser content_parser_;
  FutureTimes future_times_;
  Time latest_time_ = Time::max();  // estimates after this time are ignored
  SourceParts parts_;
  std::map<std::pair<std::string, ListId>, std::uint32_t> part_numbers_;
  // The kinds and the parts in which some object has a uid or a resourceVersion.
  std::set<KindId> live_kinds_;
  std::set<std::uint32_t> live_parts_;
  std::map<std::pair<std::string, std::string>, std::uint32_t> kinds_;
};

// Drains a sorter that orders its keys by name first, and visits the keys of one name at a time.
void drain_by_object(Sorter& sorter, const std::function<void(std::vector<SortKey>&)>& visit);

}  // namespace recount::capture
