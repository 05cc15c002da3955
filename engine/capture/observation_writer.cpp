#include "engine/capture/observation_writer.hpp"

#include <algorithm>
#include <functional>
#include <ranges>
#include <utility>

#include <fmt/core.h>

#include <recount/detail/codec.hpp>
#include <recount/error.hpp>

#include "engine/capture/kube/object.hpp"

namespace recount::capture {

using core::Coverage;
using core::Resource;

namespace {

// Whether the reference from `referrer` adds a link to a child that already has `links`. Anyone can
// write a reference into a custom resource, so such a reference counts only if the child names no
// parent of its own.
bool accepts_reference(const std::vector<core::Link>& links, const Name& referrer,
                       const KindAdapter& adapter) {
  if (adapter.children == nullptr) return false;
  return adapter.kind.empty() ? links.empty()
                              : std::ranges::count(links, referrer, &core::Link::name) == 0;
}

void warn_of_defaulted_numbers(const Observation& observation, Json object,
                               const KindAdapter& adapter, ImportStats& stats) {
  for (const std::string_view path : adapter.defaulted_numbers) {
    Json value = object;
    for (const auto key : path | std::views::split('.'))
      value = value[std::string_view(key.begin(), key.end())];
    // A rolling update's maxSurge and maxUnavailable may be percentages.
    const std::string_view text = value.text();
    const bool is_percentage =
        path.find(".max") != std::string_view::npos && text.size() > 1 &&
        text.substr(std::min(text.find_first_not_of("0123456789"), text.size())) == "%";
    if (!is_wrong_typed_number(value) || is_percentage) continue;
    stats.warn_and_remember(
        fmt::format("{}: {} of {} is not a whole number, so its default is assumed",
                    observation.where(), path, to_string(observation.name)),
        observation.file, "a setting that is not a whole number was replaced with its default");
  }
}

}  // namespace

void ObservationWriter::write(Observation& observation, Json body) {
  observation_ = &observation;
  attached_ = false;
  number_values(observation, body);
  body_ = body;
  const Resource* resource = writer_->state_store().find(observation.name);
  if (observation.form == Form::object) {
    // A source journal may have had only a part of the log, or have pruned what showed its policy.
    const AuditCoverage& coverage = inventory_->audit_coverage();
    observation.is_status_unlogged =
        (observation.is_status_unlogged && !coverage.has_pod_status()) ||
        (coverage.misses_status_after(observation) && (body["spec"] || body["status"]));
    write_object(resource, body);
    send_related_events(body);
  } else if (observation.form == Form::told) {
    write_log_events(body);
  } else if (observation.form == Form::gap) {
    write_coverage(Coverage::Change::gap);
  } else if (observation.form == Form::listed) {
    write_coverage(Coverage::Change::listed);
  } else if (resource != nullptr && observation.form != Form::event) {
    write_partial(*resource, body);
  }
  // An attachment needs a record, so an observation that produced no record gets a tick. A later
  // import can then recognise the observation as a duplicate.
  if (!attached_) write_record(RecordType::tick, {});
  if (!is_absence(observation.form, observation.source) && observation.form != Form::dumped)
    ++stats_->kept;
  if (observation.form == Form::removal) hidden_numbers_.forget(observation.name);
  observation_ = nullptr;
}

void ObservationWriter::flush_index() {
  if (!index_.is_empty()) writer_->add_attachment_index(index_.take());
}

void ObservationWriter::number_values(Observation& observation, Json body) {
  clear_values_.are_kept |= observation.keeps_values;
  observation.journal = clear_values_;
  if (observation.form != Form::object) {
    observation.hidden.clear();
    observation.parts.clear();
  }
  const Sequence next_record = writer_->state_store().head + 1;
  hidden_numbers_.assign(observation, body, next_record);
  for (PartValue& part : observation.parts) {
    const PartId id = inventory_->parts().id_of(part, next_record);
    part.value = {series_of_part_ids, static_cast<std::uint64_t>(id)};
  }
}

std::optional<PartId> ObservationWriter::part_id(const Name& name, std::string_view role) {
  const std::vector<PartValue>& own = observation_->parts;
  std::optional<PartValue> part;
  if (name != observation_->name) {
    part = inventory_->parts().newest(name, role);
  } else if (const auto found = std::ranges::find(own, role, &PartValue::role);
             found != own.end()) {
    part = *found;
  }
  if (!part) return std::nullopt;
  return inventory_->parts().id_of(*part, writer_->state_store().head + 1);
}

void ObservationWriter::write_object(const Resource* resource, Json object) {
  const Observation& observation = *observation_;
  // A new uid under an existing name removes the old object, whether or not its removal was
  // captured.
  if (resource != nullptr && !resource->uid().empty() && !observation.uid.empty() &&
      resource->uid() != observation.uid) {
    // The observation belongs to the new object, so keep it off the record of the removal.
    attached_ = true;
    remove(*std::exchange(resource, nullptr));
    attached_ = false;
  }
  if (resource == nullptr) {
    resource = &create(observation.name, observation.uid,
                       observation.is_creation ? Origin::born : Origin::found, object);
  } else {
    send(*resource, adapter_of(*resource).on_object(
                        {.object = object,
                         .name = observation.name,
                         .observation = observation,
                         .part_id = std::bind_front(&ObservationWriter::part_id, this),
                         .origin = resource->origin,
                         .inventory = *inventory_,
                         .adapters = *adapters_}));
    update_links(*resource, object);
  }
  link_existing_children(*resource, object);
  warn_of_defaulted_numbers(observation, object, adapter_of(*resource), *stats_);
  const std::optional<Status> reported = adapter_of(*resource).reported(object);
  if (resource->reported() != nullptr ? reported != *resource->reported() : reported.has_value()) {
    write_record(RecordType::reported, resource->incarnation, encode(reported));
  }
  if (observation.content == Content::uncertain)
    write_coverage(Coverage::Change::unseen, resource->incarnation);
}

void ObservationWriter::write_log_events(Json body) {
  const Resource& resource = find_or_create(observation_->name);
  const auto on_log = adapter_of(resource).on_log;
  if (on_log == nullptr) return;
  for (const EncodedEvent& event : on_log(observation_->source, body)) send(resource, event);
}

void ObservationWriter::send_related_events(Json object) {
  for (const Name& name : inventory_->log_targets()) {
    const auto on_related = adapters_->adapter_for(name).on_related;
    const auto event =
        on_related != nullptr ? on_related(observation_->name, object) : std::nullopt;
    if (event &&
        std::exchange(last_related_event_[observation_->name], event->payload) != event->payload)
      send(find_or_create(name), *event);
  }
}

const Resource& ObservationWriter::find_or_create(const Name& name) {
  const Resource* resource = writer_->state_store().find(name);
  return resource != nullptr ? *resource
                             : create(name, inventory_->uid_of(name), Origin::found, {});
}

const Resource& ObservationWriter::create(const Name& name, const std::string& uid, Origin origin,
                                          Json object) {
  const KindAdapter& adapter = adapters_->adapter_for(name, *inventory_);
  EncodedEvent first =
      adapter.on_object({.object = object,
                         .name = name,
                         .observation = *observation_,
                         .part_id = std::bind_front(&ObservationWriter::part_id, this),
                         .origin = origin,
                         .is_first = true,
                         .inventory = *inventory_,
                         .adapters = *adapters_});
  core::Catalog& catalog = writer_->catalog();
  const core::CatalogId machine = catalog.machine(*adapter.machine);
  const core::Creation creation{
      .name = name,
      .uid = uid,
      .origin = origin,
      .first = {{catalog.event(*adapter.machine, first.position), std::move(first.payload)}},
      .links = object ? links_of(adapter, object) : std::vector<core::Link>()};
  write_record(RecordType::create, {}, encode(creation), machine);

  const Resource& created = *writer_->state_store().find(name);
  if (uid.empty()) return created;
  const auto [holder, is_unique] = by_uid_.try_emplace(uid, created.incarnation);
  if (!is_unique) {
    stats_->warn(fmt::format("{}: {} has the same uid as {}; they are kept apart",
                             observation_->where(), to_string(name),
                             to_string(writer_->state_store().find(holder->second)->name)));
  }
  return created;
}

void ObservationWriter::write_partial(const Resource& resource, Json body) {
  const KindAdapter& adapter = adapter_of(resource);
  switch (observation_->form) {
    case Form::removal: return remove(resource);
    case Form::deleting:
      if (adapter.on_deletion_started != nullptr) send(resource, adapter.on_deletion_started());
      if (observation_->content == Content::uncertain) break;
      return;
    case Form::metadata:
      if (is_deleting(body) && adapter.on_deletion_started != nullptr)
        send(resource, adapter.on_deletion_started());
      // Metadata does not show a parent that the spec names, so updating the links from it could
      // drop that parent.
      if (adapter.parent == nullptr || controller_of(body)) update_links(resource, body);
      return;
    case Form::scale:
      if (adapter.on_scaled == nullptr) break;
      return send(resource, adapter.on_scaled(read_replicas(body, 0)));
    case Form::missed: return write_coverage(Coverage::Change::unlisted, resource.incarnation);
    case Form::refused_create: return send_refusal(resource, true, body);
    case Form::refused_delete:
      // A refused eviction is evidence, and no controller reports it.
      if (!observation_->subresource.empty()) return;
      for (const Resource* parent : resource.parents()) send_refusal(*parent, false, body);
      return;
    default: break;
  }
  write_coverage(Coverage::Change::unseen, resource.incarnation);
}

void ObservationWriter::send_refusal(const Resource& parent, bool is_create, Json status) {
  const KindAdapter& adapter = adapter_of(parent);
  if (const auto refused = is_create ? adapter.on_create_refused : adapter.on_delete_refused) {
    send(parent, refused(status["message"].scalar()));
  }
}

void ObservationWriter::remove(const Resource& resource) {
  const auto holder = by_uid_.find(resource.uid());
  if (holder != by_uid_.end() && holder->second == resource.incarnation) by_uid_.erase(holder);
  write_record(RecordType::remove, resource.incarnation);
}

void ObservationWriter::write_coverage(Coverage::Change change, Incarnation resource) {
  const Name& name = observation_->name;
  write_record(RecordType::coverage, resource, encode(Coverage{change, name.group, name.kind}));
}

void ObservationWriter::update_links(const Resource& resource, Json object) {
  adopted_.erase(resource.incarnation);
  const std::vector<core::Link> links = links_of(adapter_of(resource), object);
  if (links != resource.links())
    write_record(RecordType::link, resource.incarnation, encode(links));
}

// Links the parent to the children that it names and that an earlier import created. That import
// could not link them, because it had not seen the parent's reference.
void ObservationWriter::link_existing_children(const Resource& parent, Json object) {
  const KindAdapter& adapter = adapter_of(parent);
  if (adapter.children == nullptr) return;
  for (const Name& reference : adapter.children(parent.name, object)) {
    for (const Name& name : inventory_->resolve_alias(reference)) {
      const Resource* child = writer_->state_store().find(name);
      if (child == nullptr || child->origin == Origin::driven) continue;
      // A child that this import has observed is already linked, by the aliases of its current
      // version.
      if (child->version > initial_head_ && !adopted_.contains(child->incarnation)) continue;
      std::vector<core::Link> links = child->links();
      if (!accepts_reference(links, parent.name, adapter)) continue;
      links.push_back({.name = parent.name});
      adopted_.insert(child->incarnation);
      write_record(RecordType::link, child->incarnation, encode(links));
    }
  }
}

void ObservationWriter::send(const Resource& resource, const EncodedEvent& event) {
  write_record(RecordType::event, resource.incarnation, event.payload,
               writer_->catalog().event(*resource.machine, event.position));
}

void ObservationWriter::write_record(RecordType type, Incarnation resource,
                                     std::string_view payload, core::CatalogId catalog_id) {
  // The outcome can be ignored: the observations are in order, and machines never refuse an
  // observed event.
  static_cast<void>(writer_->write({.stamp = observation_->stamp,
                                    .type = type,
                                    .resource = resource,
                                    .catalog_id = catalog_id,
                                    .payload = payload}));
  if (!std::exchange(attached_, true)) {
    writer_->attach(encode(*observation_));
    index_.add(writer_->state_store().head, *observation_, body_);
    if (index_.is_full()) flush_index();
  }
  if (type != RecordType::create && type != RecordType::link) return;
  const Resource& child = *writer_->state_store().find(
      type == RecordType::link ? resource : writer_->state_store().head);
  if (child.parents().empty() && !child.links().empty() &&
      writer_->state_store().resolve(child.links().front())) {
    stats_->warn(fmt::format("{}: {} and its owner own each other, so that link is dropped",
                             observation_->where(), to_string(child.name)));
  }
}

const KindAdapter& ObservationWriter::adapter_of(const Resource& resource) const {
  const KindAdapter* adapter = adapters_->adapter_for(resource.name, resource.machine);
  if (adapter != nullptr && resource.origin != Origin::driven) return *adapter;
  throw UsageError(
      fmt::format("{}: the journal's {} is driven by a host; import into a new journal",
                  observation_->where(), to_string(resource.name)));
}

std::vector<core::Link> ObservationWriter::links_of(const KindAdapter& adapter, Json object) const {
  std::vector<core::Link> links;
  if (const Json owner = controller_of(object)) links.push_back(link_to_owner(owner));
  auto parent = adapter.parent != nullptr ? adapter.parent(object) : std::nullopt;
  if (parent && (links.empty() || links.front().name != *parent))
    links.push_back({.name = std::move(*parent)});
  const Name& tree_parent = observation_->tree_parent;
  if (links.empty() && !tree_parent.name.empty()) links.push_back({.name = tree_parent});
  const std::vector<core::Link> own_links = links;
  std::set<Name> referrers = inventory_->referrers(observation_->name);
  if (adapter.aliases != nullptr) {
    for (const Name& alias : adapter.aliases(observation_->name, object))
      referrers.merge(inventory_->referrers(alias));
  }
  for (const Name& referrer : referrers) {
    if (accepts_reference(own_links, referrer, adapters_->adapter_for(referrer, *inventory_)))
      links.push_back({.name = referrer});
  }
  return links;
}

core::Link ObservationWriter::link_to_owner(Json owner) const {
  Name name{.group = owner["apiVersion"] ? group_of(owner["apiVersion"].text())
                                         : adapters_->default_group(owner["kind"].text()),
            .kind = owner["kind"].scalar(),
            .name = owner["name"].scalar()};
  const std::string& space = observation_->name.space;
  const bool cluster_wide = inventory_->has_objects(name.group, name.kind, "") &&
                            !inventory_->has_objects(name.group, name.kind, space);
  if (!cluster_wide) name.space = space;
  return {.name = std::move(name), .uid = owner["uid"].scalar()};
}

}  // namespace recount::capture
