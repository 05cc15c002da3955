#include <array>
#include <iterator>
#include <map>

#include <recount/journal/store.hpp>

#include "journal/scratch_file.hpp"

namespace recount::journal {
namespace {

class ScratchStore final : public Store {
 public:
  [[nodiscard]] std::optional<Entry> floor(Table table, std::uint64_t key) const override {
    const auto above = index(table).upper_bound(key);
    if (above == index(table).begin()) return std::nullopt;
    return Entry{.key = std::prev(above)->first, .value = values_.read(std::prev(above)->second)};
  }

  void scan(Table table, std::uint64_t key, const Visitor& visit) const override {
    auto entry = index(table).upper_bound(key);
    if (entry != index(table).begin()) --entry;
    while (entry != index(table).end() && visit(entry->first, values_.read(entry->second))) ++entry;
  }

  void write(std::span<const Put> puts) override {
    for (const auto& [table, entry] : puts) {
      indexes_.at(static_cast<std::size_t>(table))[entry.key] = values_.append(entry.value);
    }
  }

  void sync(Sequence /*head*/) override {}

 private:
  using Index = std::map<std::uint64_t, ScratchFile::Extent>;

  [[nodiscard]] const Index& index(Table table) const {
    return indexes_.at(static_cast<std::size_t>(table));
  }

  std::array<Index, 4> indexes_;
  ScratchFile values_;
};

}  // namespace

std::unique_ptr<Store> scratch_store() { return std::make_unique<ScratchStore>(); }

}  // namespace recount::journal
