#pragma once

// The flat workload: events for many links, in random order.

#include <filesystem>
#include <memory>
#include <span>
#include <vector>

#include <recount/engine.hpp>

#include "bench/baselines/bare.hpp"

namespace recount::bench {

inline constexpr std::size_t batch_size = 256;

// Each event changes something, so each becomes a record, and over half of them change a state.
[[nodiscard]] std::vector<AddressedEvent> draw_events(std::size_t links, std::size_t count);

[[nodiscard]] std::vector<LinkState> states_after(std::size_t links,
                                                  std::span<const AddressedEvent> events);

// An engine with its links. A send throws unless its event is applied.
class LinkHost {
 public:
  enum class Syncing : std::uint8_t { off, on };

  // Creates any of the `count` links that the journal does not have yet.
  LinkHost(const std::filesystem::path& folder, std::size_t count, Syncing syncing);
  // The same, on an engine that must outlive this object.
  LinkHost(Engine& engine, std::size_t count) : engine_(&engine) { ensure_links(count); }

  void send(const AddressedEvent& next) const;
  void post(const AddressedEvent& next) const;
  void send_in_batches(std::span<const AddressedEvent> events);

  [[nodiscard]] Engine& engine() { return *engine_; }
  [[nodiscard]] const Handle<Link>& link(LinkNumber number) const { return links_[number]; }
  [[nodiscard]] std::vector<LinkState> states() const;

 private:
  void ensure_links(std::size_t count);

  std::unique_ptr<Engine> own_engine_;
  Engine* engine_;
  std::vector<Handle<Link>> links_;
};

}  // namespace recount::bench
