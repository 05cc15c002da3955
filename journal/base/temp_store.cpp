#include <array>
#include <iterator>
#include <map>
#include <mutex>

#include "journal/base/store.hpp"
#include "journal/base/temp_file.hpp"

namespace recount::journal {
namespace {

// Keeps the keys in memory and the values in a TempFile. One mutex guards both. `scan` releases the
// mutex during each visit, so that the visitor can use the store.
class TempStore final : public Store {
 public:
  [[nodiscard]] std::optional<Entry> floor(Table table, std::uint64_t key) const override {
    const std::scoped_lock lock(mutex_);
    const auto above = index(table).upper_bound(key);
    if (above == index(table).begin()) return std::nullopt;
    return Entry{.key = std::prev(above)->first, .value = values_.read(std::prev(above)->second)};
  }

  void scan(Table table, std::uint64_t key, const Visitor& visit) const override {
    std::unique_lock lock(mutex_);
    auto entry = index(table).upper_bound(key);
    if (entry != index(table).begin()) --entry;
    for (; entry != index(table).end(); entry = index(table).upper_bound(key)) {
      key = entry->first;
      const std::string value = values_.read(entry->second);
      lock.unlock();
      if (!visit(key, value)) return;
      lock.lock();
    }
  }

  [[nodiscard]] std::uint64_t size_of(const Range& range) const override {
    const std::scoped_lock lock(mutex_);
    const Index& entries = index(range.table);
    std::uint64_t size = 0;
    for (auto entry = entries.lower_bound(range.first); entry != entries.lower_bound(range.end);
         ++entry)
      size += entry->second.size;
    return size;
  }

  void write(const Write& changes) override {
    const std::scoped_lock lock(mutex_);
    for (const auto& [table, entry] : changes.puts) {
      indexes_.at(static_cast<std::size_t>(table))[entry.key] = values_.append(entry.value);
    }
    for (const auto& [table, first, end] : changes.erased) {
      Index& entries = indexes_.at(static_cast<std::size_t>(table));
      entries.erase(entries.lower_bound(first), entries.lower_bound(end));
    }
  }

  void sync(DurablePosition /*position*/) override {}

 private:
  using Index = std::map<std::uint64_t, TempFile::Extent>;

  [[nodiscard]] const Index& index(Table table) const {
    return indexes_.at(static_cast<std::size_t>(table));
  }

  mutable std::mutex mutex_;
  std::array<Index, names(Table{}).size()> indexes_;
  TempFile values_;
};

}  // namespace

std::unique_ptr<Store> make_temp_store() { return std::make_unique<TempStore>(); }

}  // namespace recount::journal
