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

std::atomic<Disk*> the_disk = nullptr;
thread_local bool is_inside = false;

}  // namespace

struct Disk::Node {
  // A name that comes, one that goes, or both at once.
  struct Change {
    std::string gone;
    std::string come;
    std::shared_ptr<Node> node;

    void apply(Entries& listing) const {
      listing.erase(gone);
      if (node) listing[come] = node;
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
  void change(Change made) {
    made.apply(entries);
    unsynced.push_back(std::move(made));
  }

  int descriptor;  // which keeps it readable once it has no name
  bool is_folder;
  std::string durable;
  Entries entries;
  Entries durable_entries;
  std::vector<Change> unsynced;
};

class Disk::Inside {
 public:
  explicit Inside(const Disk& disk) : lock_(disk.mutex_) { is_inside = true; }
  Inside(const Inside&) = delete;
  Inside& operator=(const Inside&) = delete;
  ~Inside() { is_inside = false; }

 private:
  std::scoped_lock<std::mutex> lock_;
};

Disk::Disk(fs::path root) : root_(std::move(root)) {
  top_ = adopt(root_);
  the_disk = this;
}

Disk::~Disk() { the_disk = nullptr; }

Disk* Disk::current() { return is_inside ? nullptr : the_disk.load(); }

void Disk::seed(unsigned seed) {
  const Inside inside(*this);
  dice_ = Random(seed);
}

void Disk::arm(Fault fault, std::size_t calls) {
  const Inside inside(*this);
  if (has_struck_) return;
  fault_ = fault;
  countdown_ = calls;
}

bool Disk::has_struck() const {
  const Inside inside(*this);
  return has_struck_;
}

void Disk::mend() {
  const Inside inside(*this);
  fault_.reset();
  has_struck_ = false;
}

bool Disk::fails(bool grows) {
  if (!fault_ || (fault_ == Fault::full && !grows) || (fault_ == Fault::glitch && has_struck_))
    return false;
  if (countdown_ > 0) return --countdown_, false;
  errno = fault_ == Fault::full ? ENOSPC : EIO;
  return has_struck_ = true;
}

std::shared_ptr<Disk::Node> Disk::adopt(const fs::path& path) {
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
  Node* folder = top_.get();
  for (const fs::path& name : path.lexically_relative(root_).parent_path()) {
    const auto found = folder->entries.find(name);
    if (found == folder->entries.end()) return nullptr;
    folder = found->second.get();
  }
  return folder;
}

long Disk::create(const fs::path& path, const Call& call) {
  const Inside inside(*this);
  Node* folder = folder_of(path);
  if (folder == nullptr) return call();
  const bool is_new = !folder->entries.contains(path.filename());
  if (fails(is_new)) return -1;
  const long result = call();
  if (result >= 0 && is_new) folder->change({.come = path.filename(), .node = adopt(path)});
  return result;
}

long Disk::rename(const fs::path& from, const fs::path& to, const Call& call) {
  const Inside inside(*this);
  Node* folder = folder_of(from);
  if (folder == nullptr) return call();
  if (fails(false) || call() != 0) return -1;
  folder->change({from.filename(), to.filename(), folder->entries.at(from.filename())});
  return 0;
}

long Disk::unlink(const fs::path& path, const Call& call) {
  const Inside inside(*this);
  Node* folder = folder_of(path);
  if (folder == nullptr) return call();
  if (fails(false) || call() != 0) return -1;
  folder->change({.gone = path.filename()});
  return 0;
}

long Disk::write(int descriptor, const Call& call, const Call& half) {
  const Inside inside(*this);
  const bool is_first_failure = !has_struck_;
  if (!node_of(descriptor) || !fails(true)) return call();
  if (is_first_failure && dice_.one_in(2)) half();
  return -1;
}

long Disk::sync(int descriptor, const Call& call) {
  const Inside inside(*this);
  const std::shared_ptr<Node> node = node_of(descriptor);
  if (!node) return call();
  if (fails(false)) return -1;
  if (!node->is_folder) node->durable = node->content();
  node->durable_entries = node->entries;
  node->unsynced.clear();
  return 0;
}

std::string Disk::survivor(const std::string& durable, std::string written) {
  const auto same =
      static_cast<std::size_t>(std::ranges::mismatch(durable, written).in2 - written.begin());
  if (same == written.size() || dice_.one_in(4)) return dice_.one_in(2) ? durable : written;
  if (dice_.one_in(2)) written.resize(same + dice_.below(written.size() - same + 1));
  // Its length may have reached the disk, and not all of its sectors.
  for (std::size_t holes = dice_.below(3); holes > 0 && same < written.size(); --holes) {
    const std::size_t first = same + dice_.below(written.size() - same);
    const bool is_zeroed = dice_.one_in(2);
    for (std::size_t at = first; at < std::min(written.size(), first + 512); ++at)
      written[at] = is_zeroed ? '\0' : static_cast<char>(dice_.below(256));
  }
  return written;
}

std::shared_ptr<Disk::Node> Disk::rebuild(const Node& old, const fs::path& path) {
  if (!old.is_folder) {
    const std::string content = survivor(old.durable, old.content());
    write_file(path, content);
    std::shared_ptr<Node> file = adopt(path);
    file->durable = content;
    return file;
  }
  fs::create_directory(path);
  Entries survivors = old.durable_entries;
  for (const Node::Change& change : old.unsynced) {
    if (dice_.one_in(2)) change.apply(survivors);
  }
  std::shared_ptr<Node> folder = adopt(path);
  for (const auto& [name, node] : survivors) folder->entries[name] = rebuild(*node, path / name);
  folder->durable_entries = folder->entries;
  return folder;
}

void Disk::lose_power() {
  const Inside inside(*this);
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root_)) {
    const Node* folder = folder_of(entry.path());
    if (folder == nullptr || !folder->entries.contains(entry.path().filename()))
      throw std::logic_error(entry.path().string() +
                             " was made by a call that the disk does not see");
  }
  fs::remove_all(root_);
  by_inode_.clear();
  top_ = rebuild(*top_, root_);
}

}  // namespace recount::test
