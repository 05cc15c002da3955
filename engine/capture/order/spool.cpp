#include "engine/capture/order/spool.hpp"

#include <algorithm>
#include <limits>
#include <optional>
#include <ranges>
#include <utility>

#include <fmt/core.h>

#include <recount/detail/codec.hpp>

#include "engine/capture/kube/fingerprint.hpp"
#include "engine/capture/kube/hidden_values.hpp"
#include "engine/capture/kube/object.hpp"
#include "engine/capture/kube/object_observation.hpp"
#include "engine/capture/kube/resource_version.hpp"

namespace recount::capture {
namespace {

bool by_object_and_arrival(const SortKey& left, const SortKey& right) {
  return std::pair(left.name, left.arrival()) < std::pair(right.name, right.arrival());
}

std::uint64_t hash_text(std::string_view text) { return text.empty() ? 0 : journal::hash(text); }

template <class Key>
std::uint32_t number_of(std::map<Key, std::uint32_t>& numbers, const Key& key) {
  return numbers.try_emplace(key, static_cast<std::uint32_t>(numbers.size())).first->second;
}

void set_version(SortKey& key, std::string_view version) {
  const std::optional<std::uint64_t> parsed = version_number(version);
  key.is_numbered = parsed.has_value();
  if (parsed) {
    key.version = *parsed;
  } else {
    key.version = version == "0" ? 0 : hash_text(version);
  }
}

// Whether an API server has given the object a uid or a resourceVersion.
bool is_live(const SortKey& key) { return key.uid != 0 || key.version != 0; }

bool has_uid_and_version(const SortKey& key) { return key.uid != 0 && key.version != 0; }

bool looks_like_manifest(const SortKey& key, Json object) {
  const Json metadata = object["metadata"];
  return key.source == CaptureType::dump && key.form == Form::object && !is_live(key) &&
         !metadata["creationTimestamp"] && !metadata["generation"] &&
         !metadata["ownerReferences"] && settings_hash(object["status"]) == 0;
}

}  // namespace

Spool::Spool(const AdapterRegistry& adapters, ImportStats& stats, std::size_t run_length, Time now)
    : adapters_(&adapters),
      stats_(&stats),
      run_length_(run_length),
      by_object_(by_object_and_arrival, run_length),
      kindless_(by_object_and_arrival, run_length),
      cluster_identity_(adapters),
      future_times_(now) {}

void Spool::with_prepared(std::optional<PreparedObject> object, const std::function<void()>& read) {
  prepared_ = std::move(object);
  try {
    read();
  } catch (...) {
    prepared_.reset();
    throw;
  }
  prepared_.reset();
}

PreparedObject Spool::take_or_prepare(const Observation& observation, Json body) {
  const std::string_view kind = kind_for_hiding(observation);
  const bool needs_time = observation.stamp.timing == Timing::unknown;
  if (!prepared_ || !prepared_->is_of(body, kind) || (needs_time && !prepared_->has_newest))
    return {body, kind, hiding_, needs_time};
  PreparedObject object = std::move(*prepared_);
  prepared_.reset();
  return object;
}

void Spool::add(Observation observation, Json body) {
  Extent unhidden;
  if (body) {
    PreparedObject object = take_or_prepare(observation, body);
    observation.json = std::move(object.json);
    observation.hidden = std::move(object.hidden);
    if (!object.originals.empty() && observation.form == Form::object &&
        observation.source != CaptureType::watch && observation.name.kind != "Secret")
      unhidden = unhidden_.append(object.originals);
    observation.parts = adapters_->parts_of(observation, body);
    if (observation.stamp.timing == Timing::unknown) {
      if (const auto time = future_times_.estimate(observation, body, object.newest))
        observation.stamp = {*time, Timing::estimated};
    }
  }
  add_captured(observation, body, unhidden);
}

void Spool::add_request(Observation observation, const LoggedRequest& request) {
  observation.content = Content::patched;
  add_captured(observation, {}, unhidden_.append(encode(request)));
}

void Spool::add_captured(Observation& observation, Json body, Extent unhidden) {
  if (source_folder_)
    observation.folder_length = static_cast<std::uint32_t>(source_folder_->size());
  observation.keeps_values = hiding_ == Hiding::secret_data_only;
  stats_->losses.observe(observation);
  if (observation.name.kind.empty()) {
    kindless_.add({.spooled = observations_.append(encode(observation)),
                   .unhidden = unhidden,
                   .segment = cluster_identity_.evidence().add(observation, body)});
  } else {
    add_key(observation, body, Origin::capture, unhidden);
  }
}

void Spool::replace(SortKey& key, const Observation& observation, Json body) {
  key.spooled = observations_.append(encode(observation));
  key.unhidden = {};
  key.form = observation.form;
  key.logged = observation.content;
  key.uid = hash_text(observation.uid);
  adapters_->add_to_inventory(observation, body, inventory_);
}

void Spool::add_stored(Observation observation, bool is_journaled) {
  if (const std::string lists = std::exchange(observation.lists, {}); !lists.empty()) {
    for (DumpList& list : decode<std::vector<DumpList>>(lists)) {
      const std::uint32_t part = number_of(part_numbers_, {list.file, list.id});
      if (!is_journaled) cluster_identity_.add_stored_list(part, list.file, list.id);
      parts_.add_stored_list(part, std::move(list), is_journaled);
    }
  }
  if (observation.form == Form::pruned) return inventory_.add(observation, {});
  // What a source journal concluded from its dumps is concluded again from all the sources.
  if (observation.form == Form::dumped ||
      (!is_journaled && is_absence(observation.form, observation.source)))
    return;
  // Keep a dump of format 1, which has no list, apart from a new file of the same name.
  if (observation.source == CaptureType::dump && observation.list == ListId::none)
    observation.list = ListId{std::numeric_limits<std::uint64_t>::max()};
  Extent unapplied;
  if (!is_journaled && !observation.status_patch.empty()) {
    // Whoever reports the status of a Pod or a Node sends a strategic merge patch.
    unapplied = unhidden_.append(encode(LoggedRequest{
        .body = std::exchange(observation.status_patch, {}), .user_agent = "kubelet"}));
    observation.form = Form::unseen;
    observation.content = Content::patched;
    observation.json.clear();
    observation.hidden.clear();
  }
  // The earlier import did not know the kind, which another source may now show.
  if (!observation.plural.empty() && observation.name.kind == observation.plural) {
    return kindless_.add({.spooled = observations_.append(encode(observation)),
                          .segment = cluster_identity_.evidence().add(observation, {}),
                          .is_journaled = is_journaled});
  }
  add_key(observation, parser_.parse(observation.json),
          is_journaled ? Origin::target_journal : Origin::source_journal, unapplied);
}

void Spool::end_list(const std::string& file, ListId list, const ListEnd& end) {
  if (const auto part = part_numbers_.find({file, list}); part != part_numbers_.end())
    parts_.end_list(part->second, end);
}

void Spool::add_key(const Observation& observation, Json body, Origin origin, Extent unhidden) {
  const bool is_journaled = origin == Origin::target_journal;
  const Name& name = observation.name;
  SortKey key{.spooled = observations_.append(encode(observation)),
              .unhidden = unhidden,
              .object = id_of(name),
              .scope = scope_of(name),
              .uid = hash_text(observation.uid),
              .stamp = observation.stamp,
              .requested = observation.requested.value_or(observation.stamp.time),
              .file = number_of(part_numbers_, {observation.file, observation.list}),
              .kind = number_of(kinds_, {name.group, name.kind}),
              .form = observation.form,
              .source = observation.source,
              .logged = observation.content,
              .is_request = observation.is_request(),
              .is_status_write = observation.is_status_write(),
              .is_creation = observation.is_creation,
              .is_deleting = is_deleting(body),
              .is_journaled = is_journaled};
  key.rank.arrival = key.arrival();
  key.name = static_cast<std::uint64_t>(key.object);
  set_version(key, observation.version);
  key.has_status = static_cast<bool>(body["status"]);
  key.is_manifest = looks_like_manifest(key, body);
  if (is_live(key)) {
    live_kinds_.insert(key.scope.kind);
    live_parts_.insert(key.file);
  }
  // Without a resourceVersion, equal content does not prove that two records are duplicates. They
  // must also have the same audit ID or line number.
  if (key.version == 0) {
    // A request is the same whatever an import has made of it.
    key.content =
        (key.is_request ? journal::hash(encode(key.requested)) : content_of(observation)) +
        (observation.audit_id.empty() ? observation.line : hash_text(observation.audit_id));
  }
  // Log lines and user inputs cannot be ordered among the object's versions. Changing the name hash
  // gives each of those sources a separate history.
  if (observation.form == Form::told) {
    key.name += static_cast<std::uint64_t>(observation.source);
    key.content = content_of(observation);
    if (observation.source == CaptureType::log)
      key.content += journal::hash(encode(observation.stamp));
  }
  key.segment = cluster_identity_.add(key, observation, body);
  add_to_history(key, observation);
  parts_.add(key, observation, body, origin != Origin::capture);
  future_times_.count(observation);
  newest_ = std::max(newest_, observation.stamp.known());
  adapters_->add_to_inventory(observation, body, inventory_);
}

void Spool::add_to_history(const SortKey& key, const Observation& observation) {
  by_object_.add(key);
  if (observation.verb == "deletecollection" && observation.name.name.empty() && key.is_measured())
    collection_deletions_[{key.scope, key.form == Form::unseen}].push_back(key);
}

// If no source shows the kind of a custom resource, the name of the resource stands for it.
void Spool::add_kindless(const SortKey& key) {
  if (cluster_identity_.skip(key, *stats_)) return;
  Observation observation = load(key);
  Name& name = observation.name;
  name.kind = inventory_.kind_of(name.group, observation.plural);
  if (name.kind.empty())
    name.kind = adapters_->known_kinds().kind_of(name.group, observation.plural);
  if (name.kind.empty()) name.kind = observation.plural;
  if (name.kind.empty()) return stats_->skip(reason_unknown_object);
  add_key(observation, parser_.parse(observation.json),
          key.is_journaled ? Origin::target_journal : Origin::capture, key.unhidden);
}

// Drops the observations that come from another cluster, and rebuilds the inventory without them.
void Spool::drop_foreign_files() {
  inventory_ = {};
  collection_deletions_.clear();
  Sorter all(by_object_and_arrival, run_length_);
  by_object_.drain([&](const SortKey& key) { all.add(key); });
  all.drain([this](const SortKey& key) {
    if (cluster_identity_.skip(key, *stats_)) return;
    const Observation observation = load(key);
    adapters_->add_to_inventory(observation, parser_.parse(observation.json), inventory_);
    add_to_history(key, observation);
  });
}

std::vector<SourcePart> Spool::finish() {
  if (cluster_identity_.finish(*stats_)) drop_foreign_files();
  kindless_.drain([this](const SortKey& key) { add_kindless(key); });
  for (std::vector<SortKey>& deletions : collection_deletions_ | std::views::values)
    std::ranges::stable_sort(deletions, {}, &SortKey::requested);
  for (const std::uint32_t part : part_numbers_ | std::views::values) {
    parts_.set_bundle_time(part, cluster_identity_.bundle_time(part));
    if (cluster_identity_.is_foreign(part)) parts_.drop(part);
  }
  latest_time_ = future_times_.finish(*stats_);
  std::vector<SourcePart> parts = parts_.finish(latest_time_);
  for (const SourcePart& part : parts) {
    if (!part.list.outlier || part.is_stored || part.type == SourcePart::Type::stream) continue;
    stats_->warn(fmt::format(
        "{}: the time {} is far ahead of the rest of the dump, so it does not date the dump",
        part.list.file, format_time(*part.list.outlier)));
  }
  return parts;
}

// A manifest says what someone wanted, and not what the cluster had. It is read only if the sources
// have nothing better for its kind. An object from which the uid and resourceVersion were removed
// cannot be placed among the live versions of that object either.
void Spool::drop_manifests(std::vector<SortKey>& keys) {
  const bool is_kind_live = live_kinds_.contains(keys.front().scope.kind);
  const bool is_object_live = std::ranges::any_of(keys, is_live);
  const bool is_object_whole = std::ranges::any_of(keys, has_uid_and_version);
  const auto is_manifest = [&](const SortKey& key) {
    if (is_live(key)) return is_object_whole && !has_uid_and_version(key) && !key.has_status;
    return is_object_live || (key.is_manifest && is_kind_live && !live_parts_.contains(key.file));
  };
  std::erase_if(keys, [&](const SortKey& key) {
    if (key.is_journaled || key.source != CaptureType::dump || key.form != Form::object ||
        !is_manifest(key))
      return false;
    const Observation observation = load(key);
    stats_->skip("a manifest, not a live object");
    stats_->warn(
        fmt::format("{}: skipped: {} lacks a uid or a resourceVersion, so it is a manifest "
                    "and not a live object",
                    observation.where(), to_string(observation.name)));
    return true;
  });
}

void Spool::drain(const std::function<void(std::vector<SortKey>&)>& visit) {
  drain_by_object(by_object_, [&](std::vector<SortKey>& keys) {
    drop_manifests(keys);
    for (SortKey& key : keys) {
      if (key.is_journaled || key.stamp.time <= latest_time_) continue;
      key.stamp = {};
      key.requested = Time::min();
    }
    if (!keys.empty()) visit(keys);
  });
}

void Spool::prepare_for_merge(Observation& observation, std::string_view journal_name) {
  if (observation.is_format_1)
    observation.parts = adapters_->parts_of(observation, parser_.parse(observation.json));
  make_provisional(observation, journal_name);
  hide_stored_values(observation, hiding_);
}

Observation Spool::load(const SortKey& key) const {
  return decode<Observation>(observations_.read(key.spooled));
}

LoggedRequest Spool::load_request(const SortKey& key) const {
  return decode<LoggedRequest>(unhidden_.read(key.unhidden));
}

std::string Spool::load_originals(const SortKey& key) const {
  return key.unhidden.size == 0 ? "" : unhidden_.read(key.unhidden);
}

std::span<const SortKey> Spool::collection_deletions(Scope scope, bool has_selector) const {
  const auto found = collection_deletions_.find({scope, has_selector});
  if (found == collection_deletions_.end()) return {};
  return found->second;
}

// Hashes the stored JSON, with the values hidden as they are by default. The hash is then the same
// whichever import has read the object.
std::uint64_t Spool::content_of(const Observation& observation) const {
  if (!shows_more_than(observation, Hiding::unless_harmless))
    return content_hash(content_parser_.parse(observation.json));
  return content_hash(content_parser_.parse(with_values_hidden(observation).json));
}

bool Spool::hide_different_values(const SortKey& left, const SortKey& right) const {
  return differ_in_hidden_values(with_values_hidden(load(left)), with_values_hidden(load(right)));
}

void Spool::hash_content(SortKey& key) const {
  if (key.content == 0) key.content = content_of(load(key));
}

std::vector<int> Spool::depths() const {
  std::vector<int> depths(kinds_.size());
  for (const auto& [kind, number] : kinds_) {
    depths[number] = inventory_.owner_depth(kind.first, kind.second);
  }
  return depths;
}

void drain_by_object(Sorter& sorter, const std::function<void(std::vector<SortKey>&)>& visit) {
  std::vector<SortKey> keys;
  sorter.drain([&](const SortKey& key) {
    if (!keys.empty() && keys.front().name != key.name) {
      visit(keys);
      keys.clear();
    }
    keys.push_back(key);
  });
  if (!keys.empty()) visit(keys);
}

}  // namespace recount::capture
