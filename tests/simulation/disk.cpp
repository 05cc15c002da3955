#include "tests/simulation/disk.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <stdexcept>

#include "tests/support/scratch.hpp"

namespace recount::test {
namespace {

namespace fs = std::filesystem;

std::atomic<Disk*> current_disk = nullptr;
thread_local bool is_in_disk_call = false;

}  // namespace

// A file or a folder, with its current and its durable contents.
struct Disk::Node {
  // A change to a folder: a name is removed, a name is added, or both for a rename.
  struct Change {
    std::string removed;
    std::string added;
    std::shared_ptr<Node> node;

    void apply(Entries& listing) const {
      listing.erase(removed);
      if (node) listing[added] = node;
    }
  };

  explicit Node(const fs::path& path)
      : descriptor(::open(path.c_str(), O_RDONLY)), is_folder(fs::is_directory(path)) {}
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  ~Node() { ::close(descriptor); }

  [[nodiscard]] std::string content() const {
    std::string bytes(static_cast<std::size_t>(::lseek(descriptor, 0, SEEK_END)), '\0');
    if (::pread(descriptor, bytes.data(), bytes.size(), 0) != std::ssize(bytes)) std::abort();
    return bytes;
  }
  void change(Change entry_change) {
    entry_change.apply(entries);
    unsynced.push_back(std::move(entry_change));
  }

  int descriptor;  // Keeps the file readable after it has been unlinked.
  bool is_folder;
  std::string durable;
  Entries entries;
  Entries durable_entries;
  std::vector<Change> unsynced;
};

// Locks the disk, and lets this thread's own system calls bypass the simulation.
class Disk::Guard {
 public:
  explicit Guard(const Disk& disk) : lock_(disk.mutex_) { is_in_disk_call = true; }
  Guard(const Guard&) = delete;
  Guard& operator=(const Guard&) = delete;
  ~Guard() { is_in_disk_call = false; }

 private:
  std::scoped_lock<std::mutex> lock_;
};

Disk::Disk(fs::path root) : root_(std::move(root)) {
  root_node_ = track(root_);
  current_disk = this;
}

Disk::~Disk() { current_disk = nullptr; }

Disk* Disk::current() { return is_in_disk_call ? nullptr : current_disk.load(); }

void Disk::seed(unsigned seed) {
  const Guard guard(*this);
  rng_ = Random(seed);
}

void Disk::schedule_fault(Fault fault, std::size_t calls) {
  const Guard guard(*this);
  if (has_failed_) return;
  fault_ = fault;
  countdown_ = calls;
}

bool Disk::has_failed() const {
  const Guard guard(*this);
  return has_failed_;
}

void Disk::clear_fault() {
  const Guard guard(*this);
  fault_.reset();
  has_failed_ = false;
}

bool Disk::should_fail(bool grows) {
  if (fault_ == Fault::full) return grows && count_down(ENOSPC);
  return (fault_ == Fault::outage || (fault_ == Fault::one_failure && !has_failed_)) &&
         count_down(EIO);
}

bool Disk::count_down(int error) {
  if (countdown_ > 0) return --countdown_, false;
  errno = error;
  return has_failed_ = true;
}

std::shared_ptr<Disk::Node> Disk::track(const fs::path& path) {
  auto node = std::make_shared<Node>(path);
  struct stat status{};
  ::fstat(node->descriptor, &status);
  by_inode_[{status.st_dev, status.st_ino}] = node;
  return node;
}

std::shared_ptr<Disk::Node> Disk::node_of(int descriptor) const {
  struct stat status{};
  ::fstat(descriptor, &status);
  const auto found = by_inode_.find({status.st_dev, status.st_ino});
  return found != by_inode_.end() ? found->second.lock() : nullptr;
}

Disk::Node* Disk::folder_of(const fs::path& path) const {
  if (!path.native().starts_with(root_.native() + '/')) return nullptr;
  Node* folder = root_node_.get();
  for (const fs::path& name : path.lexically_relative(root_).parent_path()) {
    const auto found = folder->entries.find(name);
    if (found == folder->entries.end()) return nullptr;
    folder = found->second.get();
  }
  return folder;
}

long Disk::open(const fs::path& path, const Call& call) {
  const Guard guard(*this);
  const bool may_fail = fault_ == Fault::unreadable && !has_failed_ && path.extension() == ".sst";
  return may_fail && count_down(EMFILE) ? -1 : call();
}

long Disk::create(const fs::path& path, const Call& call) {
  const Guard guard(*this);
  Node* folder = folder_of(path);
  if (folder == nullptr) return call();
  const bool is_new = !folder->entries.contains(path.filename());
  if (should_fail(is_new)) return -1;
  const long result = call();
  if (result >= 0 && is_new) folder->change({.added = path.filename(), .node = track(path)});
  return result;
}

long Disk::rename(const fs::path& from, const fs::path& to, const Call& call) {
  const Guard guard(*this);
  Node* folder = folder_of(from);
  if (folder == nullptr) return call();
  if (should_fail(false) || call() != 0) return -1;
  folder->change({from.filename(), to.filename(), folder->entries.at(from.filename())});
  return 0;
}

long Disk::unlink(const fs::path& path, const Call& call) {
  const Guard guard(*this);
  Node* folder = folder_of(path);
  if (folder == nullptr) return call();
  if (should_fail(false) || call() != 0) return -1;
  folder->change({.removed = path.filename()});
  return 0;
}

long Disk::write(int descriptor, const Call& call, const Call& half_write) {
  const Guard guard(*this);
  const bool is_first_failure = !has_failed_;
  if (!node_of(descriptor) || !should_fail(true)) return call();
  if (is_first_failure && rng_.one_in(2)) half_write();
  return -1;
}

long Disk::truncate(int descriptor, const Call& call) {
  const Guard guard(*this);
  return node_of(descriptor) && should_fail(false) ? -1 : call();
}

long Disk::sync(int descriptor, const Call& call) {
  const Guard guard(*this);
  const std::shared_ptr<Node> node = node_of(descriptor);
  if (!node) return call();
  if (should_fail(false)) return -1;
  if (!node->is_folder) node->durable = node->content();
  node->durable_entries = node->entries;
  node->unsynced.clear();
  return 0;
}

std::string Disk::content_after_power_loss(const std::string& durable, std::string written) {
  const auto same =
      static_cast<std::size_t>(std::ranges::mismatch(durable, written).in2 - written.begin());
  if (same == written.size() || rng_.one_in(4)) return rng_.one_in(2) ? durable : written;
  if (rng_.one_in(2)) written.resize(same + rng_.below(written.size() - same + 1));
  // A sector that was overwritten may keep its old bytes, although later sectors have their new
  // ones.
  constexpr std::size_t sector = 512;
  const std::size_t overwritten = rng_.one_in(2) ? std::min(durable.size(), written.size()) : 0;
  for (std::size_t first = same / sector * sector; first < overwritten; first += sector) {
    const std::size_t size = std::min(sector, overwritten - first);
    if (rng_.one_in(2)) written.replace(first, size, durable, first, size);
  }
  // The file's new length may have reached the disk without all of its sectors.
  for (std::size_t holes = rng_.below(3); holes > 0 && same < written.size(); --holes) {
    const std::size_t first = same + rng_.below(written.size() - same);
    const bool is_zeroed = rng_.one_in(2);
    for (std::size_t at = first; at < std::min(written.size(), first + 512); ++at)
      written[at] = is_zeroed ? '\0' : static_cast<char>(rng_.below(256));
  }
  return written;
}

std::shared_ptr<Disk::Node> Disk::rebuild(const Node& old, const fs::path& path) {
  if (!old.is_folder) {
    const std::string content = content_after_power_loss(old.durable, old.content());
    write_file(path, content);
    std::shared_ptr<Node> file = track(path);
    file->durable = content;
    return file;
  }
  fs::create_directory(path);
  Entries surviving_entries = old.durable_entries;
  for (const Node::Change& change : old.unsynced) {
    if (rng_.one_in(2)) change.apply(surviving_entries);
  }
  std::shared_ptr<Node> folder = track(path);
  for (const auto& [name, node] : surviving_entries)
    folder->entries[name] = rebuild(*node, path / name);
  folder->durable_entries = folder->entries;
  return folder;
}

void Disk::lose_power() {
  const Guard guard(*this);
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root_)) {
    const Node* folder = folder_of(entry.path());
    if (folder == nullptr || !folder->entries.contains(entry.path().filename()))
      throw std::logic_error(entry.path().string() +
                             " was made by a call that the disk does not see");
  }
  fs::remove_all(root_);
  by_inode_.clear();
  root_node_ = rebuild(*root_node_, root_);
}

}  // namespace recount::test
