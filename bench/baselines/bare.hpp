#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "bench/link/link.hpp"

namespace recount::bench {

using LinkEvent = std::variant<Dialled, Answered, Dropped, Probed>;
// A link's index, from 0.
using LinkNumber = std::uint32_t;

struct AddressedEvent {
  LinkNumber link = 0;
  LinkEvent event;
};

struct LinkState {
  std::vector<std::string> states;
  Link::Data data;

  bool operator==(const LinkState&) const = default;
};

// The links on Boost.MSM alone, with no status.
class BareLinks {
 public:
  enum class Effect : std::uint8_t { none, data, state };

  explicit BareLinks(std::size_t count);
  ~BareLinks();
  BareLinks(const BareLinks&) = delete;
  BareLinks& operator=(const BareLinks&) = delete;

  void run(std::span<const AddressedEvent> events);
  void run_prefetching(std::span<const AddressedEvent> events);
  // `type` is the event's position in LinkEvent.
  void step_stored(LinkNumber link, std::size_t type, std::string_view payload);
  Effect step_with_effect(const AddressedEvent& next);

  [[nodiscard]] std::vector<LinkState> states() const;

 private:
  struct Machines;

  std::unique_ptr<Machines> machines_;
};

// Throws an Error that names `who` if the two lists differ.
void expect_same(std::string_view who, const std::vector<LinkState>& found,
                 const std::vector<LinkState>& wanted);

}  // namespace recount::bench
