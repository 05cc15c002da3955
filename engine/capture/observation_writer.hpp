#pragma once

// Turns observations into journal records. Both imports and the live recorder write through it.

#include <map>
#include <set>
#include <string>

#include <boost/unordered/unordered_flat_map.hpp>

#include "engine/capture/adapter/kind_adapter.hpp"
#include "engine/capture/clear_values.hpp"
#include "engine/capture/hidden_value_numbers.hpp"
#include "engine/capture/kube/import_stats.hpp"
#include "engine/capture/observation_index.hpp"
#include "engine/core/write/writer.hpp"

namespace recount::capture {

// Writes each observation as the records that it implies, using the adapter of its kind. The
// observations must arrive in order. The caller commits the core writer. All the constructor's
// arguments must outlive this object.
class ObservationWriter {
 public:
  ObservationWriter(core::Writer& writer, const AdapterRegistry& adapters, Inventory& inventory,
                    ImportStats& stats, const journal::Journal& journal)
      : writer_(&writer),
        adapters_(&adapters),
        inventory_(&inventory),
        stats_(&stats),
        initial_head_(writer.state_store().head),
        clear_values_(clear_values_in(journal).value_or(ClearValues())) {}

  void write(Observation observation) { write(observation, parser_.parse(observation.json)); }
  // `body` is the observation's `json`, parsed. The observation is changed to what is stored.
  void write(Observation& observation, Json body);

  // Adds the index of the latest observations to the next commit. Call it before the last commit.
  void flush_index();

 private:
  // Replaces the observation's digests, which must not be stored, by numbers.
  void number_values(Observation& observation, Json body);
  [[nodiscard]] std::optional<PartId> part_id(const Name& name, std::string_view role);
  void write_object(const core::Resource* resource, Json object);
  void write_log_events(Json body);
  // Offers the object to the `on_related` of each resource that a log or a user input is about.
  void send_related_events(Json object);
  const core::Resource& find_or_create(const Name& name);
  const core::Resource& create(const Name& name, const std::string& uid, Origin origin,
                               Json object);
  // Handles the forms that describe an existing object without giving its whole content.
  void write_partial(const core::Resource& resource, Json body);
  void send_refusal(const core::Resource& parent, bool is_create, Json status);
  void remove(const core::Resource& resource);
  void write_coverage(core::Coverage::Change change, Incarnation resource = {});
  void update_links(const core::Resource& resource, Json object);
  void link_existing_children(const core::Resource& parent, Json object);
  void send(const core::Resource& resource, const EncodedEvent& event);
  // Writes one record, and attaches the current observation if it is not attached yet.
  void write_record(RecordType type, Incarnation resource, std::string_view payload = {},
                    core::CatalogId catalog_id = {});

  [[nodiscard]] const KindAdapter& adapter_of(const core::Resource& resource) const;
  [[nodiscard]] std::vector<core::Link> links_of(const KindAdapter& adapter, Json object) const;
  [[nodiscard]] core::Link link_to_owner(Json owner) const;

  core::Writer* writer_;
  const AdapterRegistry* adapters_;
  Inventory* inventory_;
  ImportStats* stats_;
  // The journal's last record when this object was constructed.
  Sequence initial_head_;
  ClearValues clear_values_;
  HiddenValueNumbers hidden_numbers_;
  JsonParser parser_;
  // The observation that is being written, and whether a record already has it as its attachment.
  const Observation* observation_ = nullptr;
  bool attached_ = false;
  Json body_;
  IndexEncoder index_{initial_head_ + 1};
  boost::unordered_flat_map<std::string, Incarnation> by_uid_;
  // The children that `link_existing_children` has linked, and that have not been observed since.
  std::set<Incarnation> adopted_;
  // The payload of the last `on_related` event about each object. An unchanged event is not sent
  // again.
  std::map<Name, std::string> last_related_event_;
};

}  // namespace recount::capture
