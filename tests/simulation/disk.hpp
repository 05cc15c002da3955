#pragma once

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

// Knows what is durable in one folder, and can make it fail. The files are real, and calls.cpp
// brings it the system calls of all who write them, RocksDB included. There is one at a time.
class Disk {
 public:
  enum class Fault : std::uint8_t {
    cut,     // nothing is written from then on
    glitch,  // one call fails
    full,    // nothing can grow from then on
  };
  using Call = std::function<long()>;

  explicit Disk(std::filesystem::path root);
  Disk(const Disk&) = delete;
  Disk& operator=(const Disk&) = delete;
  ~Disk();

  // For how its faults fall from now on.
  void seed(unsigned seed);
  // It strikes at that many changes from now.
  void arm(Fault fault, std::size_t calls);
  [[nodiscard]] bool has_struck() const;
  void mend();
  // Of what is not durable, each change to a folder may be lost, and each file's new bytes may be
  // dropped, torn or garbled. No file may be open.
  void lose_power();

  // Null if there is none, or if the caller is the disk itself.
  [[nodiscard]] static Disk* current();
  // These make the real call, unless it is to fail.
  long create(const std::filesystem::path& path, const Call& call);
  long rename(const std::filesystem::path& from, const std::filesystem::path& to, const Call& call);
  long unlink(const std::filesystem::path& path, const Call& call);
  long write(int descriptor, const Call& call, const Call& half);
  long sync(int descriptor, const Call& call);

 private:
  struct Node;
  using Entries = std::map<std::string, std::shared_ptr<Node>>;
  class Inside;

  [[nodiscard]] bool fails(bool grows);
  [[nodiscard]] Node* folder_of(const std::filesystem::path& path) const;
  [[nodiscard]] std::shared_ptr<Node> node_of(int descriptor) const;
  std::shared_ptr<Node> adopt(const std::filesystem::path& path);
  std::shared_ptr<Node> rebuild(const Node& old, const std::filesystem::path& path);
  [[nodiscard]] std::string survivor(const std::string& durable, std::string written);

  std::filesystem::path root_;
  mutable std::mutex mutex_;
  Random dice_{0};
  std::shared_ptr<Node> top_;
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::weak_ptr<Node>> by_inode_;
  std::optional<Fault> fault_;
  std::size_t countdown_ = 0;
  bool has_struck_ = false;
};

}  // namespace recount::test
