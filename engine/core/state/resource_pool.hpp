#pragma once

// Allocates the resources of one machine.

#include <cstddef>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/core/model/schema_conversion.hpp"
#include "engine/core/state/resource.hpp"

namespace recount::core {

// Makes a changed machine act like its earlier revision, as far as a MachineLayout describes that
// revision, while it replays the records that the earlier revision wrote.
struct EarlierRevision {
  std::vector<bool> is_new_timer;            // by index; a new timer neither fires nor is hashed
  std::set<const Definition*> new_children;  // their updates are not sent
  std::optional<Conversion> to_old_data;     // applied before the data is hashed
};

// A slab allocator with slots of one size, each holding a Resource followed by its Instance.
// Resources never move. A free slot still holds an empty Resource, so it is safe to read
// `is_present` through a pointer to a resource that has been destroyed.
//
// The StateStore owns one pool for each machine.
class ResourcePool {
 public:
  // `machine` is null if this build lacks the machine. `number` is the pool's index in the store.
  ResourcePool(std::string name, const Definition* machine, std::uint16_t number,
               StringPool& strings);
  ResourcePool(const ResourcePool&) = delete;
  ResourcePool& operator=(const ResourcePool&) = delete;
  ~ResourcePool();

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::uint16_t number() const { return number_; }
  [[nodiscard]] const Definition* machine() const { return machine_; }
  // The interned name of a state or a timer, by its index in the Definition.
  [[nodiscard]] StringId state(std::size_t position) const { return states_[position]; }
  [[nodiscard]] StringId timer(std::size_t position) const { return timers_[position]; }

  // Returns a new resource with a new instance or, if this build lacks the machine, with an empty
  // recorded status.
  [[nodiscard]] Resource& allocate();
  void deallocate(Resource& resource);
  // Takes over the memory and the resources of another store's pool for the same machine.
  void absorb(ResourcePool& other);

  // Visits the resources that are present in the StateStore, in no particular order. Resources may
  // be added and removed between two visits, and are then visited or not.
  void for_each(auto visit) const {
    for_each_slot([&](Resource& resource) {
      if (resource.is_present) visit(resource);
    });
  }

  [[nodiscard]] bool is_new_timer(std::size_t timer) const {
    return earlier_revision && earlier_revision->is_new_timer[timer];
  }

  std::unique_ptr<const EarlierRevision> earlier_revision;  // usually null
  std::uint32_t checksum = 0;  // the sum of the checksums of its resources
  bool has_changed = false;    // a driven resource has changed since `take_changed_checksums`

 private:
  struct Free {
    void operator()(std::byte* block) const;
  };
  using Memory = std::unique_ptr<std::byte, Free>;
  struct Block {
    Memory memory;
    std::size_t capacity = 0;
    std::size_t used = 0;
  };

  void for_each_slot(auto visit) const {
    // NOLINTNEXTLINE(modernize-loop-convert): a block may be added during a visit
    for (std::size_t block = 0; block < blocks_.size(); ++block) {
      std::byte* const memory = blocks_[block].memory.get();
      for (std::size_t slot = 0; slot < blocks_[block].used; ++slot) {
        visit(*std::launder(reinterpret_cast<Resource*>(memory + slot * slot_size_)));
      }
    }
  }
  void add_block();

  std::string name_;
  const Definition* machine_;
  std::uint16_t number_;
  std::vector<StringId> states_;
  std::vector<StringId> timers_;
  std::size_t instance_offset_ = sizeof(Resource);
  std::size_t slot_size_ = sizeof(Resource);
  std::vector<Block> blocks_;
  std::vector<Resource*> free_;
};

}  // namespace recount::core
