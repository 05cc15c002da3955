#include "engine/runtime/failure_notes.hpp"

#include <algorithm>
#include <string>
#include <tuple>

#include <fmt/format.h>

namespace recount::runtime {
namespace {

// An empty message takes the note away. Returns the resource's name if the note has changed.
std::optional<Name> write_note(core::EngineImpl& engine, Incarnation incarnation,
                               std::string_view message) try {
  std::optional<Name> name;
  std::ignore = engine.change([&] {
    const core::Resource* resource = engine.state_store().find(incarnation);
    if (resource == nullptr || engine.lifecycle_of(*resource).failure == message) return Outcome();
    name = resource->name;
    return engine.write({.type = RecordType::note, .resource = incarnation, .payload = message});
  });
  return name;
} catch (const std::exception&) {
  return std::nullopt;  // The engine has failed or is closed, which the next pass finds out.
}

// Cuts a long message, but not inside a character of UTF-8.
std::string_view shortened(std::string_view message) {
  constexpr std::size_t longest = 1000;
  std::size_t size = std::min(message.size(), longest);
  while (size > 0 && size < message.size() &&
         (static_cast<unsigned char>(message[size]) & 0xC0U) == 0x80U)
    --size;
  return size == 0 ? "an exception with no message" : message.substr(0, size);
}

}  // namespace

void note_failure(core::EngineImpl& engine, Incarnation resource, std::string_view message,
                  std::uint64_t in_a_row) {
  std::uint64_t due = 3;
  while (due < in_a_row) due *= 10;
  if (due != in_a_row) return;
  if (const std::optional<Name> name = write_note(engine, resource, shortened(message))) {
    engine.log().warning("reconciler_failing",
                         fmt::format("the last {} passes of {} have failed: {}", in_a_row,
                                     to_string(*name), message));
  }
}

void note_recovery(core::EngineImpl& engine, Incarnation resource) {
  if (const std::optional<Name> name = write_note(engine, resource, {}))
    engine.log().info("reconciler_recovered", "a pass of " + to_string(*name) + " has succeeded");
}

}  // namespace recount::runtime
