#pragma once

// Allocates the resources of one machine.

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "engine/core/state/resource.hpp"

namespace recount::core {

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
  [[nodiscard]] const Definition* machine() const { return machine_; }
  // The interned name of a state or a timer, by its index in the Definition.
  [[nodiscard]] StringId state(std::size_t position) const { return states_[position]; }
  [[nodiscard]] StringId timer(std::size_t position) const { return timers_[position]; }

  // Returns a new resource with a new instance or, if this build lacks the machine, with an empty
  // recorded status.
  [[nodiscard]] Resource& allocate();
  void deallocate(Resource& resource);

  // Visits the resources that are present in the StateStore, in no particular order.
  void for_each(auto visit) const {
    for_each_slot([&](Resource& resource) {
      if (resource.is_present) visit(resource);
    });
  }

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
    for (const Block& block : blocks_) {
      for (std::size_t slot = 0; slot < block.used; ++slot) {
        visit(*std::launder(reinterpret_cast<Resource*>(block.memory.get() + slot * slot_size_)));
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
