#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include <recount/detail/bytes.hpp>
#include <recount/rules.hpp>

namespace recount::core {

enum class CatalogId : std::uint32_t {};

// The names declared in code that a journal uses, each matched with this build's code for it.
class Catalog {
 public:
  enum class Category : std::uint8_t { machine, event, state, timer };
  friend constexpr auto names(Category /*unused*/) {
    return std::array{"machine", "event", "state", "timer"};
  }

  struct Entry {
    Category category{};
    std::string machine;  // the one that an event belongs to; otherwise empty
    std::string name;
    std::uint32_t version = 0;  // of an event
    detail::Schema schema;      // likewise

    // Not stored. Set for a machine or an event, if this build has the machine.
    const Definition* definition = nullptr;
    std::size_t event = 0;  // its position in the definition

    void serialize(auto& archive) { archive(category, machine, name, version, schema); }
  };

  // Appends entries that were read from a journal, and matches them with the machines in `rules`.
  // Throws DamageError if an entry cannot be decoded, and VersionError if a machine in `rules`
  // cannot read one of its stored events. `journal_name` is used only in those errors.
  void load(std::span<const std::string> encoded, const Rules& rules,
            std::string_view journal_name);

  [[nodiscard]] std::size_t size() const { return entries_.size(); }

  // Throws DamageError unless there is such an entry, of that sort.
  [[nodiscard]] const Entry& at(CatalogId id, Category category) const {
    const auto index = static_cast<std::size_t>(id);
    if (index >= entries_.size() || entries_[index]->category != category)
      journal::ByteReader::fail("it uses a name that the catalog lacks");
    return *entries_[index];
  }

  // Whether the journal uses a machine that the rules lack.
  [[nodiscard]] bool has_unknown_machine() const { return has_unknown_machine_; }

  // These add the entry if it is new.
  CatalogId machine(const Definition& machine);
  CatalogId event(const Definition& machine, std::size_t position);
  CatalogId name(Category category, std::string_view name);

  // The encoding of the entries that were added since the last call, which the journal is to get.
  [[nodiscard]] std::vector<std::string> take_unwritten();

 private:
  using Key = std::tuple<Category, std::string_view, std::string_view, std::uint32_t>;

  CatalogId find_or_add(const Key& key, const Definition* definition, std::size_t event);
  CatalogId add(Entry entry);

  std::vector<std::unique_ptr<Entry>> entries_;  // which stay put, so that keys can point into them
  boost::unordered_flat_map<const detail::EventType*, CatalogId> events_;  // that have been sent
  std::map<Key, CatalogId> ids_;
  std::size_t written_count_ = 0;
  bool has_unknown_machine_ = false;
};

}  // namespace recount::core
