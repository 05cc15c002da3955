#include "engine/core/state/resource_pool.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <new>

namespace recount::core {
namespace {

constexpr std::size_t cache_line = 64;
constexpr std::size_t huge_page = 2U << 20U;

std::size_t rounded_up(std::size_t size, std::size_t unit) {
  return (size + unit - 1) / unit * unit;
}

}  // namespace

ResourcePool::ResourcePool(std::string name, const Definition* machine, std::uint16_t number,
                           StringPool& strings)
    : name_(std::move(name)), machine_(machine), number_(number) {
  if (machine == nullptr) return;
  for (const detail::StateType& state : machine->states) states_.push_back(strings.pin(state.name));
  for (const std::string_view timer : machine->timers) timers_.push_back(strings.pin(timer));
  instance_offset_ = rounded_up(sizeof(Resource), machine->alignment);
  slot_size_ = instance_offset_ + machine->size;
}

ResourcePool::~ResourcePool() {
  for_each_slot([](Resource& resource) {
    if (resource.instance != nullptr) std::destroy_at(resource.instance);
    std::destroy_at(&resource);
  });
}

void ResourcePool::Free::operator()(std::byte* block) const { std::free(block); }

// Each block is twice the size of the last, up to one huge page. Huge pages spare a replay's random
// reads most TLB misses.
void ResourcePool::add_block() {
  const std::size_t doubled = (blocks_.empty() ? 8 : 2 * blocks_.back().capacity) * slot_size_;
  const bool is_huge = doubled >= huge_page / 2;
  const std::size_t alignment = is_huge ? huge_page : cache_line;
  const std::size_t size = rounded_up(is_huge ? slot_size_ : doubled, alignment);
  Block block{.memory = Memory(static_cast<std::byte*>(std::aligned_alloc(alignment, size))),
              .capacity = size / slot_size_};
  if (!block.memory) throw std::bad_alloc();
  if (is_huge) madvise(block.memory.get(), size, MADV_HUGEPAGE);
  blocks_.push_back(std::move(block));
}

Resource& ResourcePool::allocate() {
  if (free_.empty()) {
    if (blocks_.empty() || blocks_.back().used == blocks_.back().capacity) add_block();
    Block& block = blocks_.back();
    free_.push_back(new (block.memory.get() + block.used++ * slot_size_) Resource);
  }
  Resource& resource = *free_.back();
  if (machine_ != nullptr) {
    resource.instance =
        machine_->make_at(reinterpret_cast<std::byte*>(&resource) + instance_offset_);
  } else {
    resource.mutable_relations().recorded = std::make_unique<PackedStatus>();
  }
  resource.machine = machine_;
  resource.pool = number_;
  free_.pop_back();
  return resource;
}

void ResourcePool::deallocate(Resource& resource) {
  if (resource.instance != nullptr) std::destroy_at(resource.instance);
  resource = {};
  free_.push_back(&resource);
}

void ResourcePool::absorb(ResourcePool& other) {
  free_.insert(free_.end(), other.free_.begin(), other.free_.end());
  other.free_.clear();
  blocks_.insert(blocks_.end(), std::move_iterator(other.blocks_.begin()),
                 std::move_iterator(other.blocks_.end()));
  other.blocks_.clear();
}

}  // namespace recount::core
