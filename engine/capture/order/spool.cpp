#include "engine/capture/order/spool.hpp"

#include <optional>
#include <utility>

#include <recount/detail/codec.hpp>

#include "engine/capture/kube/fingerprint.hpp"
#include "engine/capture/kube/newest_time.hpp"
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

}  // namespace

Spool::Spool(const AdapterRegistry& adapters, ImportStats& stats, std::size_t run_length)
    : adapters_(&adapters),
      stats_(&stats),
      run_length_(run_length),
      by_object_(by_object_and_arrival, run_length),
      kindless_(by_object_and_arrival, run_length) {}

void Spool::add(Observation observation, Json body) {
  if (body) {
    set_content(observation, body);
    if (observation.stamp.timing == Timing::unknown) {
      if (const auto time = newest_time(body)) observation.stamp = {*time, Timing::estimated};
    }
  }
  stats_->losses.observe(observation);
  if (observation.name.kind.empty()) {
    kindless_.add({.spooled = observations_.append(encode(observation))});
  } else {
    add_key(observation, body, false);
  }
}

void Spool::add_stored(const Observation& observation, bool is_journaled) {
  // Drop the `missed` observations of a source journal. They are derived again from all the sources
  // of this import.
  if (is_journaled || observation.form != Form::missed)
    add_key(observation, parser_.parse(observation.json), is_journaled);
}

void Spool::add_key(const Observation& observation, Json body, bool is_journaled) {
  const Name& name = observation.name;
  SortKey key{.spooled = observations_.append(encode(observation)),
              .name = journal::hash(encode(name)),
              .scope = journal::hash(encode(Name{name.group, name.kind, name.space})),
              .uid = hash_text(observation.uid),
              .stamp = observation.stamp,
              .requested = observation.requested.value_or(observation.stamp.time),
              .file = number_of(files_, observation.file),
              .kind = number_of(kinds_, {name.group, name.kind}),
              .form = observation.form,
              .source = observation.source,
              .is_creation = observation.is_creation,
              .is_deleting = is_deleting(body),
              .is_journaled = is_journaled};
  key.rank.arrival = key.arrival();
  set_version(key, observation.version);
  // Without a resourceVersion, equal content does not prove that two records are duplicates. They
  // must also have the same audit ID or line number.
  if (key.version == 0) {
    key.content =
        content_of(observation) +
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
  by_object_.add(key);
  newest_ = std::max(newest_, observation.stamp.known());
  if (observation.source == CaptureType::dump && !is_journaled && body)
    cluster_identity_.add(key.file, observation, body, adapters_->cluster_fingerprint(name, body));
  adapters_->add_to_inventory(observation, body, inventory_);
}

// Drops the observations that come from another cluster, and rebuilds the inventory without them.
void Spool::drop_foreign_files() {
  inventory_ = {};
  Sorter all(by_object_and_arrival, run_length_);
  by_object_.drain([&](const SortKey& key) { all.add(key); });
  all.drain([this](const SortKey& key) {
    if (!key.is_journaled && cluster_identity_.is_foreign(key.file))
      return stats_->skip("from another cluster");
    const Observation observation = load(key);
    adapters_->add_to_inventory(observation, parser_.parse(observation.json), inventory_);
    by_object_.add(key);
  });
}

void Spool::drain(const std::function<void(std::vector<SortKey>&)>& visit) {
  if (cluster_identity_.finish(*stats_)) drop_foreign_files();
  kindless_.drain([this](const SortKey& key) {
    Observation observation = load(key);
    observation.name.kind = inventory_.kind_of(observation.name.group, observation.plural);
    if (observation.name.kind.empty()) {
      observation.form == Form::unseen ? stats_->skip_unlogged_write(observation.file)
                                       : stats_->skip(reason_unknown_object);
    } else {
      add_key(observation, parser_.parse(observation.json), false);
    }
  });
  drain_by_object(by_object_, visit);
}

Observation Spool::load(const SortKey& key) const {
  return decode<Observation>(observations_.read(key.spooled));
}

// Hashes the stored JSON, in which the secrets are already hidden.
std::uint64_t Spool::content_of(const Observation& observation) const {
  return content_hash(content_parser_.parse(observation.json));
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
