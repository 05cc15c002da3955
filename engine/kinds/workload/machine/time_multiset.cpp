#include <recount/kinds/detail/time_multiset.hpp>

#include <algorithm>
#include <utility>

#include <boost/container/static_vector.hpp>

namespace recount::workload::detail {

// Of a B-tree, in which a change copies the path that leads to it. Nodes that shrink are not
// merged, and those that are empty go.
// NOLINTBEGIN(misc-no-recursion): it is as deep as the logarithm of its largest size
struct TimeMultiset::Node {
  using Pointer = std::shared_ptr<const Node>;
  static constexpr std::size_t width = 32;

  boost::container::static_vector<Time, width> times;  // above a leaf, the latest of each child
  std::vector<Pointer> children;

  [[nodiscard]] std::size_t place_of(Time time) const {
    return static_cast<std::size_t>(std::ranges::lower_bound(times, time) - times.begin());
  }

  void adopt(std::size_t place, Node child) {
    if (child.times.empty()) return;
    times.insert(times.nth(place), child.times.back());
    children.insert(children.begin() + static_cast<std::ptrdiff_t>(place),
                    std::make_shared<Node>(std::move(child)));
  }

  Node disown(std::size_t place) {
    Node child = *children[place];
    times.erase(times.nth(place));
    children.erase(children.begin() + static_cast<std::ptrdiff_t>(place));
    return child;
  }

  // Gives up its later half if it is full.
  Node split() {
    Node later;
    if (times.size() < width) return later;
    later.times.assign(times.nth(width / 2), times.end());
    times.resize(width / 2);
    if (children.empty()) return later;
    later.children.assign(children.begin() + width / 2, children.end());
    children.resize(width / 2);
    return later;
  }

  void insert(Time time) {
    if (children.empty()) return static_cast<void>(times.insert(times.nth(place_of(time)), time));
    const std::size_t place = std::min(place_of(time), times.size() - 1);
    Node child = disown(place);
    child.insert(time);
    adopt(place, child.split());
    adopt(place, std::move(child));
  }

  bool erase(Time time) {
    const std::size_t place = place_of(time);
    if (place == times.size()) return false;
    if (children.empty()) {
      const bool is_there = times[place] == time;
      if (is_there) times.erase(times.nth(place));
      return is_there;
    }
    Node child = disown(place);
    const bool was_there = child.erase(time);
    adopt(place, std::move(child));
    return was_there;
  }

  void append_to(std::vector<Time>& all) const {
    if (children.empty()) all.insert(all.end(), times.begin(), times.end());
    for (const Pointer& child : children) child->append_to(all);
  }
};
// NOLINTEND(misc-no-recursion)

void TimeMultiset::insert(Time time) {
  auto root = root_ ? std::make_shared<Node>(*root_) : std::make_shared<Node>();
  root->insert(time);
  if (Node later = root->split(); !later.times.empty()) {
    root->adopt(0, std::exchange(*root, {}));
    root->adopt(1, std::move(later));
  }
  root_ = std::move(root);
  ++size_;
}

void TimeMultiset::erase(Time time) {
  if (!root_) return;
  auto root = std::make_shared<Node>(*root_);
  if (root->erase(time)) root_ = --size_ > 0 ? std::move(root) : nullptr;
}

std::optional<Time> TimeMultiset::earliest() const {
  const Node* node = root_.get();
  if (node == nullptr) return std::nullopt;
  while (!node->children.empty()) node = node->children.front().get();
  return node->times.front();
}

std::vector<Time> TimeMultiset::all() const {
  std::vector<Time> times;
  if (root_) root_->append_to(times);
  return times;
}

}  // namespace recount::workload::detail
