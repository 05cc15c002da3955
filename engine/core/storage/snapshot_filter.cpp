#include "engine/core/storage/snapshot_filter.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include <recount/detail/codec.hpp>

#include "engine/core/storage/snapshot.hpp"

namespace recount::core {
namespace {

using journal::ByteReader;
using journal::put_bytes;
using journal::put_varint;

// Goes through the parts of a snapshot in their order. It decodes only what tells the resources
// apart, and what depends on the resources before.
class SnapshotScanner {
 public:
  // The parts of a resource that are not in its StoredIdentity. The views hold encoded bytes.
  struct Rest {
    std::string_view machine;  // the name
    std::uint64_t origin = 0;
    std::uint64_t created = 0;       // the time, modulo 2^64
    std::uint64_t version = 0;       // minus the incarnation
    std::string_view uid_and_links;  // empty if it has no relations
    std::vector<Incarnation> parents;
    std::string_view reported;
    std::string_view status;
    std::size_t strings_before_status = 0;
    std::string_view machine_part;
  };

  explicit SnapshotScanner(std::string_view snapshot) : in_(snapshot) {
    SnapshotHeader header;
    start = bytes_read_by([&] {
      if (!snapshot.starts_with(snapshot_marker)) return;
      in_.reader.take(snapshot_marker.size());
      in_(header.last_permanent);
    });
    before_keys = bytes_read_by([&] {
      if (!start.empty()) in_(header.host_rules);
      StateStore unused;
      in_(header.ruleset, unused.head, unused.time, unused.gaps);
    });
    has_summaries = header.host_rules.has_value();
  }

  // Calls `visit(key, bytes)` for each key, and returns the encoded layouts that follow the keys.
  std::string_view read_keys(auto visit) {
    IdempotencyKeys::TimedRecord key;
    for (std::size_t remaining = in_.reader.size(); remaining > 0; --remaining) {
      const std::string_view bytes = bytes_read_by([&] { in_(key); });
      visit(key.second, bytes);
    }
    return bytes_read_by([&] {
      DataLayouts unused;
      in_(unused);
    });
  }

  void read_resources(auto visit) {
    for (std::size_t remaining = in_.reader.size(); remaining > 0; --remaining) {
      read_identity();
      read_relations();
      rest_.strings_before_status = strings_.size();
      rest_.status = bytes_read_by([&] {
        walk_status(
            in_.reader, [](std::uint64_t /*number*/) {},
            [this](std::uint64_t ref) {
              if (ref == 0) strings_.push_back(in_.reader.bytes());
            });
      });
      rest_.machine_part = in_.reader.bytes();
      visit(identity_, rest_);
    }
  }

  // Calls `on_number` with each varint of a status that is not a reference to a string, and
  // `on_string` with the position of each such string in the snapshot, and its text.
  void copy_status(const Rest& rest, auto on_number, auto on_string) const {
    ByteReader reader(rest.status);
    std::size_t defined = rest.strings_before_status;
    walk_status(reader, on_number, [&](std::uint64_t ref) {
      if (ref == 0) reader.bytes();
      if (ref > defined) ByteReader::fail("it refers to an undefined string");
      const std::size_t position = ref == 0 ? defined++ : ref - 1;
      on_string(position, strings_[position]);
    });
  }

  [[nodiscard]] ByteReader& reader() { return in_.reader; }

  bool has_summaries = false;
  std::string_view start;  // the marker, and whether the snapshot is temporary; empty in format 1
  std::string_view before_keys;

 private:
  std::string_view bytes_read_by(auto read) {
    const std::string_view before = in_.reader.rest();
    read();
    return before.substr(0, before.size() - in_.reader.rest().size());
  }

  static void walk_status(ByteReader& reader, auto on_number, auto on_ref) {
    const auto number = [&] {
      const std::uint64_t value = reader.varint();
      on_number(value);
      return value;
    };
    const auto optional_number = [&] {
      if (number() == 0) number();
    };
    const auto string = [&] { on_ref(reader.varint()); };
    for (std::uint64_t states = number(); states > 0; --states) string();
    number();           // the health
    optional_number();  // the generation
    string();
    string();
    for (std::uint64_t entries = number(); entries > 0; --entries) {
      const bool is_condition = number() == 0;
      optional_number();
      string();
      if (!is_condition) continue;
      number();
      optional_number();
      string();
      string();
    }
  }

  void read_identity() {
    ByteReader& reader = in_.reader;
    identity_.incarnation = identity_.incarnation + reader.varint();
    if (reader.varint_up_to(1) == 0) {
      for (std::string_view* text :
           {&rest_.machine, &identity_.group, &identity_.kind, &identity_.space})
        *text = reader.bytes();
    }
    identity_.name = reader.bytes();
    rest_.origin = reader.varint();
    rest_.created += static_cast<std::uint64_t>(reader.signed_varint());
    rest_.version = reader.varint();
  }

  void read_relations() {
    identity_.links = {};
    rest_.parents.clear();
    rest_.uid_and_links = {};
    if (in_.reader.varint_up_to(1) == 0) return;
    rest_.uid_and_links = bytes_read_by([&] {
      in_.reader.bytes();
      in_(links_);
    });
    identity_.links = links_;
    in_(rest_.parents);
    rest_.reported = bytes_read_by([&] {
      if (Status unused; in_.reader.varint_up_to(1) == 1) in_(unused);
    });
  }

  Decoder in_;
  std::vector<std::string_view> strings_;
  std::vector<Link> links_;
  StoredIdentity identity_;
  Rest rest_;
};

// Encodes the resources that a filter keeps.
class KeptResources {
 public:
  void add(const SnapshotScanner& scanner, const StoredIdentity& identity,
           const SnapshotScanner::Rest& rest, std::span<const Incarnation> parents) {
    const std::array type{rest.machine, identity.group, identity.kind, identity.space};
    const bool is_same_type = count_++ > 0 && type == type_;
    type_ = type;
    put_varint(bytes_, identity.incarnation - std::exchange(incarnation_, identity.incarnation));
    put_varint(bytes_, is_same_type ? 1 : 0);
    for (const std::string_view text : std::span(type).first(is_same_type ? 0 : type.size()))
      put_bytes(bytes_, text);
    put_bytes(bytes_, identity.name);
    put_varint(bytes_, rest.origin);
    journal::put_signed(
        bytes_, static_cast<std::int64_t>(rest.created - std::exchange(created_, rest.created)));
    put_varint(bytes_, rest.version);
    put_varint(bytes_, rest.uid_and_links.empty() ? 0 : 1);
    if (!rest.uid_and_links.empty()) {
      put_varint(bytes_ += rest.uid_and_links, parents.size());
      for (const Incarnation parent : parents) put_varint(bytes_, number(parent));
      bytes_ += rest.reported;
    }
    scanner.copy_status(
        rest, [this](std::uint64_t value) { put_varint(bytes_, value); },
        [this](std::size_t position, std::string_view text) { put_string(position, text); });
    put_bytes(bytes_, rest.machine_part);
  }

  void append_to(std::string& out) const {
    put_varint(out, count_);
    out += bytes_;
  }

 private:
  void put_string(std::size_t position, std::string_view text) {
    if (position >= refs_.size()) refs_.resize(position + 1);
    put_varint(bytes_, refs_[position]);
    if (refs_[position] != 0) return;
    put_bytes(bytes_, text);
    refs_[position] = ++strings_written_;
  }

  std::string bytes_;
  std::size_t count_ = 0;
  std::vector<std::uint64_t> refs_;  // by the string's position in the original; 0 until written
  std::uint64_t strings_written_ = 0;
  // These describe the previous resource.
  Incarnation incarnation_{};
  std::array<std::string_view, 4> type_;
  std::uint64_t created_ = 0;
};

}  // namespace

void for_each_stored_resource(std::string_view snapshot,
                              const std::function<void(const StoredIdentity&)>& visit) {
  SnapshotScanner scanner(snapshot);
  scanner.read_keys([](const auto&... /*unused*/) {});
  scanner.read_resources(
      [&](const StoredIdentity& identity, const auto& /*rest*/) { visit(identity); });
}

std::string filter_snapshot(std::string_view snapshot, const SnapshotFilter& filter) {
  SnapshotScanner scanner(snapshot);
  std::string keys;
  std::size_t key_count = 0;
  const std::string_view layouts =
      scanner.read_keys([&](const IdempotencyRecord& key, std::string_view bytes) {
        if (!filter.keeps_key(key)) return;
        keys += bytes;
        ++key_count;
      });
  std::string out(scanner.start);
  if (filter.makes_permanent && !out.empty())
    out = std::string(snapshot_marker) + encode(std::optional<Sequence>());
  out.append(scanner.before_keys).append(encode(key_count)).append(keys).append(layouts);

  KeptResources kept;
  std::vector<bool> keeps_summary;  // for each resource that has a parent
  std::vector<Incarnation> parents;
  scanner.read_resources([&](const StoredIdentity& identity, const SnapshotScanner::Rest& rest) {
    parents.clear();
    if (filter.keeps_resource(identity.incarnation)) {
      std::ranges::copy_if(rest.parents, std::back_inserter(parents),
                           std::cref(filter.keeps_resource));
      kept.add(scanner, identity, rest, parents);
    }
    if (scanner.has_summaries && !rest.parents.empty()) keeps_summary.push_back(!parents.empty());
  });
  kept.append_to(out);
  for (const bool keeps : keeps_summary) {
    const std::string_view summary = scanner.reader().bytes();
    if (keeps) put_bytes(out, summary);
  }
  return out += scanner.reader().rest();
}

}  // namespace recount::core
