#include <recount/detail/string_pool.hpp>

#include <deque>
#include <string>

#include <boost/unordered/unordered_flat_map.hpp>

#include "engine/core/model/string_hash.hpp"

namespace recount::detail {

struct StringPool::Store {
  // A deque never moves its elements, so views of the strings stay valid.
  std::deque<std::string> strings{1};
  boost::unordered_flat_map<std::string_view, StringId, core::StringHash> ids;
  std::vector<StringId> unused;  // ids that `sweep` has freed
  std::vector<bool> pinned{true};
};

StringPool::StringPool() : views_(1), hashes_(1), store_(std::make_unique<Store>()) {
  pin("Ready");
}
StringPool::StringPool(StringPool&& other) noexcept = default;
StringPool& StringPool::operator=(StringPool&& other) noexcept = default;
StringPool::~StringPool() = default;

std::size_t StringPool::size() const { return store_->ids.size(); }
std::vector<bool> StringPool::pinned() const { return store_->pinned; }

StringId StringPool::pin(StringId id) {
  store_->pinned[static_cast<std::size_t>(id)] = true;
  return id;
}

StringId StringPool::find_or_add(std::string_view text) {
  if (const auto found = store_->ids.find(text); found != store_->ids.end()) return found->second;
  if (store_->unused.empty()) {
    store_->unused.push_back(static_cast<StringId>(views_.size()));
    views_.emplace_back();
    hashes_.emplace_back();
    store_->strings.emplace_back();
    store_->pinned.push_back(false);
  }
  const StringId id = store_->unused.back();
  const auto index = static_cast<std::size_t>(id);
  views_[index] = store_->strings[index] = text;
  hashes_[index] = core::StringHash()(text);
  store_->ids.emplace(views_[index], id);
  store_->unused.pop_back();
  return id;
}

void StringPool::sweep(const std::vector<bool>& used) {
  for (std::size_t index = 0; index < views_.size(); ++index) {
    if (used[index] || views_[index].empty()) continue;
    store_->ids.erase(views_[index]);
    views_[index] = {};
    std::string().swap(store_->strings[index]);
    store_->unused.push_back(static_cast<StringId>(index));
  }
}

}  // namespace recount::detail
