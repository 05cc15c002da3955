#pragma once

// The index, by name, of the observations that a run of records has as attachments. It lets a
// question read only the observations that it needs. See docs/journal-format.md.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include <recount/detail/bytes.hpp>

#include "engine/capture/kube/observation.hpp"
#include "engine/capture/syntax/json.hpp"
#include "journal/journal.hpp"

namespace recount::capture {

// What the index has of one observation.
struct IndexEntry {
  Sequence sequence{};
  Stamp stamp;
  Form form{};
  CaptureType source{};
  // After this observation, the object may differ from what the capture shows of it.
  bool is_stale = false;
};

// Hashes that are used only to find things in an index.
enum class IndexKey : std::uint64_t {};
[[nodiscard]] IndexKey index_key(const Name& name);
[[nodiscard]] IndexKey index_key(std::string_view text);

// What a question would otherwise parse every object of a kind to learn.
struct ObjectDigest {
  IndexKey labels{};          // the same for objects that have the same labels
  std::uint16_t node = 0;     // `digest_of_node` of `spec.nodeName`
  std::int64_t restarts = 0;  // the highest restart count of a container

  [[nodiscard]] static ObjectDigest of(Json object);
  // Different Nodes may have the same digest.
  [[nodiscard]] static std::uint16_t digest_of_node(std::string_view name);
};

// The bit that stands for a Form or a CaptureType in a set of them.
constexpr std::uint64_t bit_of(auto value) {
  return std::uint64_t{1} << static_cast<unsigned>(value);
}

// What the observations show of one kind in one namespace.
struct ScopeSummary {
  std::uint64_t forms = 0;    // of the observations with such a name
  std::uint64_t sources = 0;  // of the observations that an Inventory counts as showing the kind
  // The first record at which the audit log created an object without showing it.
  Sequence first_unseen_creation = Sequence::last;

  void merge(const ScopeSummary& other);
};

// Collects the observations of a run of records, and encodes their index.
class IndexEncoder {
 public:
  // `first` is the first record of the run.
  explicit IndexEncoder(Sequence first) : first_(first) {}

  // `body` is the observation's `json`, parsed. An Event needs it. Without it, an object gets no
  // digest, and an unknown writer.
  void add(Sequence sequence, const Observation& observation, Json body);
  [[nodiscard]] bool is_empty() const { return size_ == 0; }
  // An index has a limited size, which bounds the memory of an encoder.
  [[nodiscard]] bool is_full() const { return size_ >= max_observations; }
  // Returns the index of the records up to the last observation, and begins that of the next run.
  [[nodiscard]] journal::AttachmentIndex take();

  static constexpr std::size_t max_observations = 32'768;

 private:
  struct Object {
    std::string name;
    std::vector<IndexKey> keys;  // that of its name, and for an Event those of what it is about
    std::optional<ObjectDigest> digest;
    std::vector<std::size_t> writers;
    std::string entries;
    Time last_time;
  };
  struct Scope {
    std::string name;  // encoded
    ScopeSummary summary;
    std::vector<Object> objects;
  };

  std::size_t position_of_scope(const Name& name);
  Object& object_of(const Name& name, std::size_t scope);
  void add_writers(const Observation& observation, Json body, Object& object);
  [[nodiscard]] static std::string encode(const Object& object);

  Sequence first_;
  Sequence last_{};
  Time base_time_;  // that of the first observation
  std::size_t size_ = 0;
  std::optional<Time> end_of_streams_;
  std::vector<Scope> scopes_;
  // By encoded name, the position of each scope, and of each object within its scope.
  boost::unordered_flat_map<std::string, std::size_t> scope_positions_;
  boost::unordered_flat_map<std::string, std::size_t> object_positions_;
  boost::unordered_flat_map<std::string, std::size_t> writer_positions_;
  std::string writers_;  // encoded
  std::string key_;
};

// The classes below read an index. They point into its bytes, and throw DamageError if those are
// malformed.

// What the parts of an index refer to.
struct IndexHeader {
  // The record and the time from which the entries are counted.
  Sequence first{};
  Time time;
  // The time of the last observation from an audit log or a watch.
  std::optional<Time> end_of_streams;
  std::vector<std::string_view> writers;
};

// The part of an index that is about one name.
class IndexedObject {
 public:
  IndexedObject(std::string_view bytes, const IndexHeader& header);

  // The name without its group, kind and namespace.
  [[nodiscard]] std::string_view name() const { return name_; }
  // The digest of the last whole version in this index, if there is one and it has a digest.
  [[nodiscard]] const std::optional<ObjectDigest>& digest() const { return digest_; }
  // Appends the entries to those that the earlier indexes have for the name.
  void append_entries(std::vector<IndexEntry>& entries) const;
  // Appends the users and the field managers that the observations name. An empty name stands for
  // a writer that is unknown.
  void append_writers(std::vector<std::string_view>& writers) const;

 private:
  const IndexHeader* header_;
  std::string_view name_;
  std::optional<ObjectDigest> digest_;
  std::string_view writers_;
  std::string_view entries_;
};

// The part of an index that is about one kind in one namespace.
struct IndexedScope {
  std::string_view encoded_name;
  ScopeSummary summary;
  std::size_t size = 0;  // the number of names
  std::string_view objects;

  [[nodiscard]] Name name() const;
  // Calls `visit(keys, bytes)` for each name. `bytes` are those of its IndexedObject. `key_at`
  // reads `keys`: the key of the name, and for an Event also the keys of what it is about.
  void for_each_object(auto visit) const {
    for (journal::ByteReader reader(objects); !reader.rest().empty();) {
      const std::string_view keys = reader.take((1 + reader.size()) * sizeof(IndexKey));
      visit(keys, reader.bytes());
    }
  }
  [[nodiscard]] static IndexKey key_at(std::string_view keys, std::size_t position);
};

struct DecodedIndex {
  explicit DecodedIndex(const journal::AttachmentIndex& index);

  IndexHeader header;
  std::vector<IndexedScope> scopes;
};

}  // namespace recount::capture
