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

bool by_object_and_arrival(const SortKey& one, const SortKey& other) {
  return std::pair(one.name, one.arrival()) < std::pair(other.name, other.arrival());
}

std::uint64_t hash_text(std::string_view text) { return text.empty() ? 0 : journal::hash(text); }

template <class Key>
std::uint32_t number_of(std::map<Key, std::uint32_t>& numbers, const Key& key) {
  return numbers.try_emplace(key, static_cast<std::uint32_t>(numbers.size())).first->second;
}

void set_version(SortKey& entry, std::string_view version) {
  const std::optional<std::uint64_t> parsed = version_number(version);
  entry.is_numbered = parsed.has_value();
  if (parsed) {
    entry.version = *parsed;
  } else {
    entry.version = version == "0" ? 0 : hash_text(version);
  }
}

}  // namespace

Spool::Spool(const AdapterRegistry& adapters, ImportStats& tally, std::size_t run_length)
    : adapters_(&adapters),
      tally_(&tally),
      run_length_(run_length),
      by_object_(by_object_and_arrival, run_length),
      without_kind_(by_object_and_arrival, run_length) {}

void Spool::add(Observation observation, Json body) {
  if (body) {
    set_content(observation, body);
    if (observation.stamp.timing == Timing::unknown) {
      if (const auto time = newest_time(body)) observation.stamp = {*time, Timing::estimated};
    }
  }
  if (observation.name.kind.empty()) {
    without_kind_.add({.spooled = observations_.append(encode(observation))});
  } else {
    enter(observation, body, false);
  }
}

void Spool::add_stored(const Observation& observation, bool is_journaled) {
  // That a dump lacks an object is worked out afresh from all that is now known.
  if (is_journaled || observation.form != Form::missed)
    enter(observation, parser_.parse(observation.json), is_journaled);
}

void Spool::enter(const Observation& observation, Json body, bool is_journaled) {
  const Name& name = observation.name;
  SortKey entry{.spooled = observations_.append(encode(observation)),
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
  entry.rank.arrival = entry.arrival();
  set_version(entry, observation.version);
  // With no version to tell them apart, two records are the same only if they are the same record.
  if (entry.version == 0) {
    entry.content =
        content_of(observation) +
        (observation.audit_id.empty() ? observation.line : hash_text(observation.audit_id));
  }
  // What is told of an object has no place among its versions, and so is a history of its own.
  if (observation.form == Form::on_log) {
    entry.name += static_cast<std::uint64_t>(observation.source);
    entry.content = content_of(observation);
    if (observation.source == Source::log)
      entry.content += journal::hash(encode(observation.stamp));
  }
  by_object_.add(entry);
  newest_ = std::max(newest_, observation.stamp.known());
  if (observation.source == Source::dump && !is_journaled && body)
    origins_.add(entry.file, observation, body, adapters_->cluster_fingerprint(name, body));
  adapters_->survey(observation, body, inventory_);
}

// What the capture holds is surveyed again, without them.
void Spool::drop_foreign_files() {
  inventory_ = {};
  Sorter all(by_object_and_arrival, run_length_);
  by_object_.drain([&](const SortKey& entry) { all.add(entry); });
  all.drain([this](const SortKey& entry) {
    if (!entry.is_journaled && origins_.is_foreign(entry.file))
      return tally_->skip("from another cluster");
    const Observation observation = load(entry);
    adapters_->survey(observation, parser_.parse(observation.json), inventory_);
    by_object_.add(entry);
  });
}

void Spool::drain(const std::function<void(std::vector<SortKey>&)>& visit) {
  if (origins_.settle(*tally_)) drop_foreign_files();
  without_kind_.drain([this](const SortKey& entry) {
    Observation observation = load(entry);
    observation.name.kind = inventory_.kind_of(observation.name.group, observation.plural);
    if (observation.name.kind.empty()) {
      tally_->skip(observation.form == Form::unseen ? content_unknown : never_shown);
    } else {
      enter(observation, parser_.parse(observation.json), false);
    }
  });
  drain_by_object(by_object_, visit);
}

Observation Spool::load(const SortKey& entry) const {
  return decode<Observation>(observations_.read(entry.spooled));
}

// Of what is stored, which has its secrets hidden.
std::uint64_t Spool::content_of(const Observation& observation) const {
  return content_hash(content_parser_.parse(observation.json));
}

void Spool::hash_content(SortKey& entry) const {
  if (entry.content == 0) entry.content = content_of(load(entry));
}

std::vector<int> Spool::depths() const {
  std::vector<int> depths(kinds_.size());
  for (const auto& [kind, number] : kinds_) {
    depths[number] = inventory_.owner_depth(kind.first, kind.second);
  }
  return depths;
}

void drain_by_object(Sorter& sorter, const std::function<void(std::vector<SortKey>&)>& visit) {
  std::vector<SortKey> entries;
  sorter.drain([&](const SortKey& entry) {
    if (!entries.empty() && entries.front().name != entry.name) {
      visit(entries);
      entries.clear();
    }
    entries.push_back(entry);
  });
  if (!entries.empty()) visit(entries);
}

}  // namespace recount::capture
