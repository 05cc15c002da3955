#pragma once

#include <map>
#include <set>
#include <string>

#include "engine/capture/adapter/kind_adapter.hpp"
#include "engine/capture/kube/import_stats.hpp"
#include "engine/core/write/writer.hpp"

namespace recount::capture {

// Writes observations, which must come in order, as the records that they amount to.
class ObservationWriter {
 public:
  ObservationWriter(core::Writer& writer, const AdapterRegistry& adapters,
                    const Inventory& inventory, ImportStats& stats)
      : writer_(&writer),
        adapters_(&adapters),
        inventory_(&inventory),
        stats_(&stats),
        initial_head_(writer.state_store().head) {}

  void write(const Observation& observation);

 private:
  void write_object(const core::Resource* resource, Json object);
  void write_log_events(Json body);
  void send_related_events(Json object);
  const core::Resource& find_or_create(const Name& name);
  const core::Resource& create(const Name& name, const std::string& uid, Origin origin,
                               Json object);
  void write_partial(const core::Resource& resource, Json body);
  void send_refusal(const core::Resource& parent, bool is_create, Json status);
  void remove(const core::Resource& resource);
  void write_coverage(core::Coverage::Change change, Incarnation resource = {});
  void update_links(const core::Resource& resource, Json object);
  void link_existing_children(const core::Resource& parent, Json object);
  void send(const core::Resource& resource, const EncodedEvent& event);
  void write_record(RecordType type, Incarnation resource, std::string_view payload = {},
                    core::CatalogId catalog_id = {});

  [[nodiscard]] const KindAdapter& adapter_of(const core::Resource& resource) const;
  [[nodiscard]] std::vector<core::Link> links_of(const KindAdapter& adapter, Json object) const;
  [[nodiscard]] core::Link link_to_owner(Json owner) const;

  core::Writer* writer_;
  const AdapterRegistry* adapters_;
  const Inventory* inventory_;
  ImportStats* stats_;
  Sequence initial_head_;
  JsonParser parser_;
  const Observation* observation_ = nullptr;
  bool attached_ = false;
  std::map<std::string, Incarnation> by_uid_;
  std::set<Incarnation> adopted_;                   // and not seen since
  std::map<Name, std::string> last_related_event_;  // the last event about each
};

}  // namespace recount::capture
