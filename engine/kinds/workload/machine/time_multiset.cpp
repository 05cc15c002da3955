#include <recount/kinds/detail/time_multiset.hpp>

#include <algorithm>
#include <string>
#include <utility>

#include <boost/container/static_vector.hpp>

#include <recount/detail/bytes.hpp>

namespace recount::workload::detail {
namespace {

// The checksums in journals depend on this hash, so it must not change.
std::uint64_t hash_of_time(Time time) {
  std::string bytes;
  journal::put_signed(bytes, time.time_since_epoch().count());
  return journal::hash(bytes);
}

}  // namespace

// A node of a persistent B-tree: a change copies the nodes on the path from the root to the
// affected leaf. Nodes that shrink are not merged, but empty nodes are removed.
// NOLINTBEGIN(misc-no-recursion): the depth is logarithmic in the peak size of the tree
struct TimeMultiset::Node {
  using Pointer = std::shared_ptr<const Node>;
  static constexpr std::size_t capacity = 32;

  // In a leaf, the entries. In an inner node, the latest time under each child.
  boost::container::static_vector<Time, capacity> times;
  std::vector<Pointer> children;

  [[nodiscard]] std::size_t lower_bound_index(Time time) const {
    return static_cast<std::size_t>(std::ranges::lower_bound(times, time) - times.begin());
  }

  // Does nothing if `child` is empty.
  void insert_child(std::size_t index, Node child) {
    if (child.times.empty()) return;
    times.insert(times.nth(index), child.times.back());
    children.insert(children.begin() + static_cast<std::ptrdiff_t>(index),
                    std::make_shared<Node>(std::move(child)));
  }

  // Removes a child and returns a copy of it, since other trees may share the original.
  Node take_child(std::size_t index) {
    Node child = *children[index];
    times.erase(times.nth(index));
    children.erase(children.begin() + static_cast<std::ptrdiff_t>(index));
    return child;
  }

  // If the node is full, moves its upper half into a new node and returns that node. Otherwise
  // returns an empty node.
  Node split() {
    Node upper_half;
    if (times.size() < capacity) return upper_half;
    upper_half.times.assign(times.nth(capacity / 2), times.end());
    times.resize(capacity / 2);
    if (children.empty()) return upper_half;
    upper_half.children.assign(children.begin() + capacity / 2, children.end());
    children.resize(capacity / 2);
    return upper_half;
  }

  void insert(Time time) {
    if (children.empty())
      return static_cast<void>(times.insert(times.nth(lower_bound_index(time)), time));
    const std::size_t index = std::min(lower_bound_index(time), times.size() - 1);
    Node child = take_child(index);
    child.insert(time);
    insert_child(index, child.split());
    insert_child(index, std::move(child));
  }

  bool erase(Time time) {
    const std::size_t index = lower_bound_index(time);
    if (index == times.size()) return false;
    if (children.empty()) {
      const bool found = times[index] == time;
      if (found) times.erase(times.nth(index));
      return found;
    }
    Node child = take_child(index);
    const bool erased = child.erase(time);
    insert_child(index, std::move(child));
    return erased;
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
  if (Node upper_half = root->split(); !upper_half.times.empty()) {
    root->insert_child(0, std::exchange(*root, {}));
    root->insert_child(1, std::move(upper_half));
  }
  root_ = std::move(root);
  ++size_;
  hash_sum_ += hash_of_time(time);
}

void TimeMultiset::erase(Time time) {
  if (!root_) return;
  auto root = std::make_shared<Node>(*root_);
  if (!root->erase(time)) return;
  root_ = --size_ > 0 ? std::move(root) : nullptr;
  hash_sum_ -= hash_of_time(time);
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
