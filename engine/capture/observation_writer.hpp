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
                    const Inventory& inventory, ImportStats& tally)
      : writer_(&writer),
        adapters_(&adapters),
        inventory_(&inventory),
        tally_(&tally),
        earlier_head_(writer.state_store().head) {}

  void write(const Observation& observation);

 private:
  void write_object(const core::Resource* resource, Json object);
  void write_told(Json body);
  void let_overhear(Json object);
  const core::Resource& listener(const Name& name);
  const core::Resource& create(const Name& name, const std::string& uid, Origin origin,
                               Json object);
  void write_part(const core::Resource& resource, Json body);
  void refuse_child(const core::Resource& parent, bool of_create, Json status);
  void remove(const core::Resource& resource);
  void cover(core::Coverage::Change change, Incarnation resource = {});
  void relink(const core::Resource& resource, Json object);
  void adopt(const core::Resource& parent, Json object);
  void send(const core::Resource& resource, const EncodedEvent& event);
  void put(RecordType type, Incarnation resource, std::string_view payload = {},
           core::CatalogId declared = {});

  [[nodiscard]] const KindAdapter& reading_of(const core::Resource& resource) const;
  [[nodiscard]] std::vector<core::Link> links_of(const KindAdapter& reading, Json object) const;
  [[nodiscard]] core::Link link_to_owner(Json owner) const;

  core::Writer* writer_;
  const AdapterRegistry* adapters_;
  const Inventory* inventory_;
  ImportStats* tally_;
  Sequence earlier_head_;
  JsonParser parser_;
  const Observation* observation_ = nullptr;
  bool attached_ = false;
  std::map<std::string, Incarnation> by_uid_;
  std::set<Incarnation> adopted_;          // and not seen since
  std::map<Name, std::string> overheard_;  // the last event about each
};

}  // namespace recount::capture
