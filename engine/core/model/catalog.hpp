#pragma once

// Maps the names that are declared in code to the small numbers by which records refer to them.

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include <recount/detail/bytes.hpp>
#include <recount/name.hpp>
#include <recount/rules.hpp>

#include "engine/core/model/erasure.hpp"

namespace recount::core {

// The index of an entry in a journal's catalog.
enum class CatalogId : std::uint32_t {};

// The machines, events, states and timers that a journal uses, each matched with this build's code
// for it, and the journal's erasures. Ids and references to entries stay valid, except that a
// rollback removes the entries that its batch added.
//
// The catalog does no I/O (see storage/catalog_reader.hpp), and has no lock of its own.
class Catalog {
 public:
  enum class Category : std::uint8_t { machine, event, state, timer, erasure };
  friend constexpr auto names(Category /*unused*/) {
    return std::array{"machine", "event", "state", "timer", "erasure"};
  }

  struct Entry {
    Category category{};
    std::string machine;  // for an event, its machine; otherwise empty
    std::string name;
    // For an event, its version. For a machine, `driven_version` or 0.
    std::uint32_t version = 0;
    detail::Schema schema;  // only for an event
    // False for an event of format 1, whose fields may have been renamed without a declaration.
    bool has_fixed_names = true;
    Erasure erasure;  // only for an erasure

    // The remaining members are not stored.

    // For a machine, if the rules have it. For an event, if they have its machine and can read it.
    const Definition* definition = nullptr;
    // The machine's event of this name, even if it cannot read this version, and its index in
    // `Definition::events`.
    const detail::EventType* type = nullptr;
    std::size_t event = 0;
    // If the rules have the event's machine but cannot read the event, the reason.
    std::string why_unreadable;
    bool has_other_fields = false;  // the reason is that the same version has other fields
  };

  // Marks the entry of a machine that a host drives, as opposed to one that an import uses.
  static constexpr std::uint32_t driven_version = 1;

  // Appends entries that were read from a journal, and matches them with the machines in `rules`.
  // Throws DamageError if an entry cannot be decoded. `journal_name` is used only in messages.
  void load(std::span<const std::string> encoded, const Rules& rules,
            std::string_view journal_name);
  // Matches all the entries with the machines of other rules.
  void match(const Rules& rules);

  // Throws VersionError if the rules have the machine of an event but cannot read the event.
  void check_all_readable() const;
  // Throws VersionError only if the rules give an event other fields at the same version. New
  // records would then be mistaken for old ones, so a writer must check this.
  void check_same_fields() const;
  // Updates the entries of events whose fields this build has renamed, or whose enums have gained
  // labels. Returns the ids and the encoded entries, which a writer must store.
  [[nodiscard]] std::vector<std::pair<std::uint64_t, std::string>> update_names();

  // The machines that have had a resource.
  [[nodiscard]] std::set<std::string, std::less<>> machine_names() const {
    return names_in(Category::machine);
  }
  // The states that a resource has been in.
  [[nodiscard]] std::set<std::string, std::less<>> state_names() const {
    return names_in(Category::state);
  }
  // The erasures that have been completed, oldest first.
  [[nodiscard]] std::vector<const Erasure*> erasures() const;
  // The machines that cannot be run on all the records after `after`, up to `until`.
  [[nodiscard]] MachineNames not_replayable(Sequence after, Sequence until) const;
  [[nodiscard]] std::vector<CatalogId> driven_machines() const;
  [[nodiscard]] bool has_driven_machine() const { return !driven_machines().empty(); }
  [[nodiscard]] bool has_name(Category category, std::string_view name) const {
    return ids_.contains({category, {}, name, driven_version}) ||
           ids_.contains({category, {}, name, 0});
  }

  [[nodiscard]] std::size_t size() const { return entries_.size(); }

  // Throws DamageError if there is no such entry, or if the entry is of another category.
  [[nodiscard]] const Entry& at(CatalogId id, Category category) const {
    const auto index = static_cast<std::size_t>(id);
    if (index >= entries_.size() || entries_[index]->category != category)
      journal::ByteReader::fail("it refers to a name that is not in the catalog");
    return *entries_[index];
  }

  // Whether the journal uses a machine that the rules lack.
  [[nodiscard]] bool has_unknown_machine() const { return has_unknown_machine_; }

  // These three return the id of an entry, and add the entry if it is new.
  CatalogId machine(const Definition& machine, Origin origin = Origin::found);
  CatalogId event(const Definition& machine, std::size_t position);
  CatalogId name(Category category, std::string_view name);
  // Adds an empty erasure. Whoever rewrites the history replaces that entry in the journal.
  CatalogId reserve_erasure() { return add({.category = Category::erasure}); }
  [[nodiscard]] static std::string encode_erasure(const Erasure& erasure);

  // Returns the encoded entries that were added since the last call or `load`. The caller must
  // write them to the journal no later than the first record that uses them.
  [[nodiscard]] std::vector<std::string> take_unwritten();
  // Forgets the entries that were added since the catalog had that size, when a batch is rolled
  // back. Those entries must not have been taken by `take_unwritten`.
  void roll_back_to(std::size_t old_size);

 private:
  using Key = std::tuple<Category, std::string_view, std::string_view, std::uint32_t>;

  CatalogId find_or_add(const Key& key, const Definition* definition, std::size_t event);
  CatalogId add(Entry entry);
  [[nodiscard]] std::set<std::string, std::less<>> names_in(Category category) const;
  void match(Entry& entry, const Rules& rules);

  // Each entry has its own allocation, because the keys of `ids_` point into the entries.
  std::vector<std::unique_ptr<Entry>> entries_;
  // A cache that spares each send a search of `ids_`.
  boost::unordered_flat_map<std::pair<const Definition*, std::size_t>, CatalogId> events_;
  std::map<Key, CatalogId> ids_;
  std::size_t written_count_ = 0;  // how many entries the journal already has
  bool has_unknown_machine_ = false;
  std::string journal_name_;
};

}  // namespace recount::core
