#pragma once

// The simulated disk, which injects faults and power losses.

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/random.hpp"

namespace recount::test {

// Tracks which contents of one folder are durable, and can make writes to that folder fail. The
// files are real. calls.cpp routes every system call that changes a file through this class,
// including the calls of RocksDB. Only one Disk may exist at a time, and any thread may call it.
class Disk {
 public:
  enum class Fault : std::uint8_t {
    outage,       // Every later call fails.
    one_failure,  // One call fails.
    full,         // Every later call that needs more space fails.
    unreadable,   // One call that opens an SST file for reading fails. No other call counts.
  };
  using Call = std::function<long()>;

  explicit Disk(std::filesystem::path root);
  Disk(const Disk&) = delete;
  Disk& operator=(const Disk&) = delete;
  ~Disk();

  // Seeds the random choices of later faults and power losses.
  void seed(unsigned seed);
  // Makes the fault begin after that many more calls that change the folder.
  void schedule_fault(Fault fault, std::size_t calls);
  [[nodiscard]] bool has_failed() const;
  void clear_fault();
  // Simulates a power loss. Each unsynced change to a folder may be undone, and the unsynced bytes
  // of each file may be dropped, torn or corrupted. No file may be open.
  void lose_power();

  // Returns null if there is no Disk, or if the system call comes from the Disk's own code.
  [[nodiscard]] static Disk* current();
  // Each of these functions makes the real system call, unless a fault says that the call must
  // fail.
  long open(const std::filesystem::path& path, const Call& call);
  long create(const std::filesystem::path& path, const Call& call);
  long rename(const std::filesystem::path& from, const std::filesystem::path& to, const Call& call);
  long unlink(const std::filesystem::path& path, const Call& call);
  long write(int descriptor, const Call& call, const Call& half_write);
  long truncate(int descriptor, const Call& call);
  long sync(int descriptor, const Call& call);

 private:
  struct Node;
  using Entries = std::map<std::string, std::shared_ptr<Node>>;
  class Guard;

  [[nodiscard]] bool should_fail(bool grows);
  [[nodiscard]] bool count_down(int error);
  [[nodiscard]] Node* folder_of(const std::filesystem::path& path) const;
  [[nodiscard]] std::shared_ptr<Node> node_of(int descriptor) const;
  std::shared_ptr<Node> track(const std::filesystem::path& path);
  std::shared_ptr<Node> rebuild(const Node& old, const std::filesystem::path& path);
  [[nodiscard]] std::string content_after_power_loss(const std::string& durable,
                                                     std::string written);

  std::filesystem::path root_;
  mutable std::mutex mutex_;
  Random rng_{0};
  std::shared_ptr<Node> root_node_;
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::weak_ptr<Node>> by_inode_;
  std::optional<Fault> fault_;
  std::size_t countdown_ = 0;
  bool has_failed_ = false;
};

}  // namespace recount::test
