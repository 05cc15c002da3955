#include <recount/kinds/detail/time_multiset.hpp>

#include <algorithm>
#include <string>
#include <utility>

#include <boost/container/static_vector.hpp>

#include <recount/detail/bytes.hpp>
#include <recount/detail/prefetch.hpp>

namespace recount::workload::detail {
namespace {

// The checksums in journals depend on this hash, so it must not change.
std::uint64_t hash_of_time(Time time) {
  std::string bytes;
  journal::put_signed(bytes, time.time_since_epoch().count());
  return journal::hash(bytes);
}

}  // namespace

// A node of a copy-on-write B-tree: a change copies the shared nodes on the path from the root to
// the affected leaf. Nodes that shrink are not merged, but empty nodes are removed.
// NOLINTBEGIN(misc-no-recursion): the depth is logarithmic in the peak size of the tree
struct TimeMultiset::Node {
  using Pointer = std::shared_ptr<Node>;
  static constexpr std::size_t capacity = 32;

  std::vector<Pointer> children;
  // In a leaf, the entries. In an inner node, the latest time under each child.
  boost::container::static_vector<Time, capacity> times;

  // Returns the node for changing, after replacing it with a copy if another tree shares it.
  static Node& unshare(Pointer& node) {
    if (node.use_count() > 1) {
      node = std::make_shared<Node>(*node);
    } else {
      // Another thread may have just dropped its copy. Dropping a reference here too orders our
      // writes after that thread's reads, which `use_count` alone does not.
      Pointer(node).reset();
    }
    return *node;
  }

  [[nodiscard]] std::size_t lower_bound_index(Time time) const {
    return static_cast<std::size_t>(std::ranges::lower_bound(times, time) - times.begin());
  }

  // If that child is full, moves its upper half into a new child after it.
  void split_child(std::size_t index) {
    Node& lower = *children[index];
    if (lower.times.size() < capacity) return;
    const Pointer upper = std::make_shared<Node>();
    upper->times.assign(lower.times.nth(capacity / 2), lower.times.end());
    lower.times.resize(capacity / 2);
    if (!lower.children.empty()) {
      upper->children.assign(lower.children.begin() + capacity / 2, lower.children.end());
      lower.children.resize(capacity / 2);
    }
    times.insert(times.nth(index), lower.times.back());
    children.insert(children.begin() + static_cast<std::ptrdiff_t>(index) + 1, upper);
  }

  void insert(Time time) {
    if (children.empty())
      return static_cast<void>(times.insert(times.nth(lower_bound_index(time)), time));
    const std::size_t index = std::min(lower_bound_index(time), times.size() - 1);
    unshare(children[index]).insert(time);
    times[index] = std::max(times[index], time);
    split_child(index);
  }

  bool erase(Time time) {
    const std::size_t index = lower_bound_index(time);
    if (index == times.size()) return false;
    if (children.empty()) {
      const bool found = times[index] == time;
      if (found) times.erase(times.nth(index));
      return found;
    }
    Node& child = unshare(children[index]);
    const bool erased = child.erase(time);
    if (child.times.empty()) {
      times.erase(times.nth(index));
      children.erase(children.begin() + static_cast<std::ptrdiff_t>(index));
    } else {
      times[index] = child.times.back();
    }
    return erased;
  }

  void append_to(std::vector<Time>& all) const {
    if (children.empty()) all.insert(all.end(), times.begin(), times.end());
    for (const Pointer& child : children) child->append_to(all);
  }
};
// NOLINTEND(misc-no-recursion)

void TimeMultiset::insert(Time time) {
  if (!root_) root_ = std::make_shared<Node>();
  Node::unshare(root_).insert(time);
  if (root_->times.size() == Node::capacity) {
    root_ = std::make_shared<Node>(Node{.children = {root_}, .times = {root_->times.back()}});
    root_->split_child(0);
  }
  ++size_;
  hash_sum_ += hash_of_time(time);
}

void TimeMultiset::erase(Time time) {
  if (!root_ || !Node::unshare(root_).erase(time)) return;
  if (--size_ == 0) root_.reset();
  hash_sum_ -= hash_of_time(time);
}

void TimeMultiset::prefetch_root() const {
  recount::detail::prefetch_bytes(root_.get(), sizeof(Node));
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
