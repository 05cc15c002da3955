#include "engine/capture/observation_writer.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include <recount/detail/codec.hpp>
#include <recount/error.hpp>

#include "engine/capture/kube/object.hpp"

namespace recount::capture {

using core::Coverage;
using core::Resource;

namespace {

// Anyone can write a reference into a kind that users define, so that counts only for want of a
// parent that the child names itself.
bool may_refer(const std::vector<core::Link>& links, const Name& referrer,
               const KindAdapter& reading) {
  if (reading.children == nullptr) return false;
  return reading.kind.empty() ? links.empty()
                              : std::ranges::count(links, referrer, &core::Link::name) == 0;
}

}  // namespace

void ObservationWriter::write(const Observation& observation) {
  observation_ = &observation;
  attached_ = false;
  const Json body = parser_.parse(observation.json);
  const Resource* resource = writer_->state_store().find(observation.name);
  if (observation.form == Form::object) {
    write_object(resource, body);
    let_overhear(body);
  } else if (observation.form == Form::on_log) {
    write_told(body);
  } else if (observation.form == Form::gap) {
    cover(Coverage::Change::gap);
  } else if (observation.form == Form::listed) {
    cover(Coverage::Change::listed);
  } else if (resource != nullptr && observation.form != Form::event) {
    write_part(*resource, body);
  }
  // Even one that changed nothing is kept, so that importing it again is seen to be a repeat.
  if (!attached_) put(RecordType::tick, {});
  if (observation.form != Form::missed) ++tally_->kept;
}

void ObservationWriter::write_object(const Resource* resource, Json object) {
  const Observation& seen = *observation_;
  // A new uid under an old name ends the old object, whether or not its removal was captured.
  if (resource != nullptr && !resource->uid().empty() && !seen.uid.empty() &&
      resource->uid() != seen.uid) {
    attached_ = true;
    remove(*std::exchange(resource, nullptr));
    attached_ = false;
  }
  if (resource == nullptr) {
    resource =
        &create(seen.name, seen.uid, seen.is_creation ? Origin::born : Origin::found, object);
  } else {
    send(*resource, reading_of(*resource).on_object({.object = object,
                                                     .name = seen.name,
                                                     .template_hash = seen.template_hash,
                                                     .origin = resource->origin,
                                                     .inventory = *inventory_,
                                                     .adapters = *adapters_}));
    relink(*resource, object);
  }
  adopt(*resource, object);
  const std::optional<Status> reported = reading_of(*resource).reported(object);
  if (resource->reported() != nullptr ? reported != *resource->reported() : reported.has_value()) {
    put(RecordType::reported, resource->incarnation, encode(reported));
  }
}

void ObservationWriter::write_told(Json body) {
  const Resource& resource = listener(observation_->name);
  const auto on_log = reading_of(resource).on_log;
  if (on_log == nullptr) return;
  for (const EncodedEvent& event : on_log(observation_->source, body)) send(resource, event);
}

void ObservationWriter::let_overhear(Json object) {
  for (const Name& name : inventory_->on_log()) {
    const auto on_related = adapters_->adapter_for(name).on_related;
    const auto event =
        on_related != nullptr ? on_related(observation_->name, object) : std::nullopt;
    if (event && std::exchange(overheard_[observation_->name], event->payload) != event->payload)
      send(listener(name), *event);
  }
}

const Resource& ObservationWriter::listener(const Name& name) {
  const Resource* resource = writer_->state_store().find(name);
  return resource != nullptr ? *resource
                             : create(name, inventory_->uid_of(name), Origin::found, {});
}

const Resource& ObservationWriter::create(const Name& name, const std::string& uid, Origin origin,
                                          Json object) {
  const KindAdapter& reading = adapters_->adapter_for(name, *inventory_);
  EncodedEvent first = reading.on_object({.object = object,
                                          .name = name,
                                          .template_hash = observation_->template_hash,
                                          .origin = origin,
                                          .is_first = true,
                                          .inventory = *inventory_,
                                          .adapters = *adapters_});
  core::Catalog& catalog = writer_->catalog();
  const core::CatalogId machine = catalog.machine(*reading.machine);
  const core::Creation creation{
      .name = name,
      .uid = uid,
      .origin = origin,
      .first = {{catalog.event(*reading.machine, first.position), std::move(first.payload)}},
      .links = object ? links_of(reading, object) : std::vector<core::Link>()};
  put(RecordType::create, {}, encode(creation), machine);

  const Resource& created = *writer_->state_store().find(name);
  if (uid.empty()) return created;
  const auto [holder, is_unique] = by_uid_.try_emplace(uid, created.incarnation);
  if (!is_unique) {
    tally_->warn(fmt::format("{}: {} has the same uid as {}; they are kept apart",
                             observation_->where(), to_string(name),
                             to_string(writer_->state_store().find(holder->second)->name)));
  }
  return created;
}

void ObservationWriter::write_part(const Resource& resource, Json body) {
  const KindAdapter& reading = reading_of(resource);
  switch (observation_->form) {
    case Form::removal: return remove(resource);
    case Form::deleting:
      if (reading.on_deletion_started != nullptr) send(resource, reading.on_deletion_started());
      return;
    case Form::metadata:
      if (is_deleting(body) && reading.on_deletion_started != nullptr)
        send(resource, reading.on_deletion_started());
      // Metadata alone cannot tell of a parent that the spec names.
      if (reading.parent == nullptr || controller_of(body)) relink(resource, body);
      return;
    case Form::scale:
      if (reading.on_scaled == nullptr) break;
      return send(resource, reading.on_scaled(body["spec"]["replicas"].integer().value_or(0)));
    case Form::missed: return cover(Coverage::Change::missed, resource.incarnation);
    case Form::refused_create: return refuse_child(resource, true, body);
    case Form::refused_delete:
      for (const Resource* parent : resource.parents()) refuse_child(*parent, false, body);
      return;
    default: break;
  }
  cover(Coverage::Change::unseen, resource.incarnation);
}

void ObservationWriter::refuse_child(const Resource& parent, bool of_create, Json status) {
  const KindAdapter& reading = reading_of(parent);
  if (const auto refused = of_create ? reading.on_create_refused : reading.on_delete_refused) {
    send(parent, refused(status["message"].scalar()));
  }
}

void ObservationWriter::remove(const Resource& resource) {
  const auto holder = by_uid_.find(resource.uid());
  if (holder != by_uid_.end() && holder->second == resource.incarnation) by_uid_.erase(holder);
  put(RecordType::remove, resource.incarnation);
}

void ObservationWriter::cover(Coverage::Change change, Incarnation resource) {
  const Name& name = observation_->name;
  put(RecordType::coverage, resource, encode(Coverage{change, name.group, name.kind}));
}

void ObservationWriter::relink(const Resource& resource, Json object) {
  adopted_.erase(resource.incarnation);
  const std::vector<core::Link> links = links_of(reading_of(resource), object);
  if (links != resource.links()) put(RecordType::link, resource.incarnation, encode(links));
}

// Children that an earlier import brought, before anything was known to name them.
void ObservationWriter::adopt(const Resource& parent, Json object) {
  const KindAdapter& reading = reading_of(parent);
  if (reading.children == nullptr) return;
  for (const Name& reference : reading.children(parent.name, object)) {
    for (const Name& name : inventory_->called(reference)) {
      const Resource* child = writer_->state_store().find(name);
      if (child == nullptr || child->origin == Origin::driven) continue;
      // One that this import has seen is linked by the aliases of its present version.
      if (child->version > earlier_head_ && !adopted_.contains(child->incarnation)) continue;
      std::vector<core::Link> links = child->links();
      if (!may_refer(links, parent.name, reading)) continue;
      links.push_back({.name = parent.name});
      adopted_.insert(child->incarnation);
      put(RecordType::link, child->incarnation, encode(links));
    }
  }
}

void ObservationWriter::send(const Resource& resource, const EncodedEvent& event) {
  put(RecordType::event, resource.incarnation, event.payload,
      writer_->catalog().event(*resource.machine, event.position));
}

void ObservationWriter::put(RecordType type, Incarnation resource, std::string_view payload,
                            core::CatalogId declared) {
  // The order is settled and observed events are never refused, so each of these applies.
  static_cast<void>(writer_->write({.stamp = observation_->stamp,
                                    .type = type,
                                    .resource = resource,
                                    .catalog_id = declared,
                                    .payload = payload}));
  if (!std::exchange(attached_, true)) writer_->attach(encode(*observation_));
  if (type != RecordType::create && type != RecordType::link) return;
  const Resource& child = *writer_->state_store().find(
      type == RecordType::link ? resource : writer_->state_store().head);
  if (child.parents().empty() && !child.links().empty() &&
      writer_->state_store().resolve(child.links().front())) {
    tally_->warn(fmt::format("{}: {} and its owner own each other, so that link is dropped",
                             observation_->where(), to_string(child.name)));
  }
}

const KindAdapter& ObservationWriter::reading_of(const Resource& resource) const {
  const KindAdapter* reading = adapters_->adapter_for(resource.name, resource.machine);
  if (reading != nullptr && resource.origin != Origin::driven) return *reading;
  throw UsageError(
      fmt::format("{}: the journal's {} is driven by a host; import into a new journal",
                  observation_->where(), to_string(resource.name)));
}

std::vector<core::Link> ObservationWriter::links_of(const KindAdapter& reading, Json object) const {
  std::vector<core::Link> links;
  if (const Json owner = controller_of(object)) links.push_back(link_to_owner(owner));
  auto parent = reading.parent != nullptr ? reading.parent(object) : std::nullopt;
  if (parent && (links.empty() || links.front().name != *parent))
    links.push_back({.name = std::move(*parent)});
  const Name& above = observation_->above;
  if (links.empty() && !above.name.empty()) links.push_back({.name = above});
  const std::vector<core::Link> own = links;
  std::set<Name> referrers = inventory_->referrers(observation_->name);
  if (reading.aliases != nullptr) {
    for (const Name& alias : reading.aliases(observation_->name, object))
      referrers.merge(inventory_->referrers(alias));
  }
  for (const Name& referrer : referrers) {
    if (may_refer(own, referrer, adapters_->adapter_for(referrer, *inventory_)))
      links.push_back({.name = referrer});
  }
  return links;
}

core::Link ObservationWriter::link_to_owner(Json owner) const {
  Name name{.group = owner["apiVersion"] ? group_of(owner["apiVersion"].text())
                                         : adapters_->usual_group(owner["kind"].text()),
            .kind = owner["kind"].scalar(),
            .name = owner["name"].scalar()};
  const std::string& space = observation_->name.space;
  const bool cluster_wide = inventory_->has_objects(name.group, name.kind, "") &&
                            !inventory_->has_objects(name.group, name.kind, space);
  if (!cluster_wide) name.space = space;
  return {.name = std::move(name), .uid = owner["uid"].scalar()};
}

}  // namespace recount::capture
