#include <array>
#include <iterator>
#include <map>
#include <mutex>

#include <recount/journal/store.hpp>

#include "journal/scratch_file.hpp"

namespace recount::journal {
namespace {

class ScratchStore final : public Store {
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

  void write(const Write& changes) override {
    const std::scoped_lock lock(mutex_);
    for (const auto& [table, entry] : changes.puts) {
      indexes_.at(static_cast<std::size_t>(table))[entry.key] = values_.append(entry.value);
    }
    Index& commits = indexes_.at(static_cast<std::size_t>(Table::commits));
    commits.erase(commits.lower_bound(changes.erased_commits.first),
                  commits.lower_bound(changes.erased_commits.second));
  }

  void sync(Sequence /*head*/) override {}

 private:
  using Index = std::map<std::uint64_t, ScratchFile::Extent>;

  [[nodiscard]] const Index& index(Table table) const {
    return indexes_.at(static_cast<std::size_t>(table));
  }

  mutable std::mutex mutex_;
  std::array<Index, static_cast<std::size_t>(Table::commits) + 1> indexes_;
  ScratchFile values_;
};

}  // namespace

std::unique_ptr<Store> scratch_store() { return std::make_unique<ScratchStore>(); }

}  // namespace recount::journal
