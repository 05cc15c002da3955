#pragma once

// What an engine, its runtime and its replica tell an operator, through `Engine::Options::log`.

#include <array>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <string>
#include <string_view>

namespace recount {

struct LogMessage {
  enum class Level : std::uint8_t { info, warning, error };
  friend constexpr auto names(Level /*unused*/) { return std::array{"info", "warning", "error"}; }

  Level level{};
  // A fixed name for programs, such as "timer_failed". docs/operating.md lists them all.
  std::string_view event;
  // A sentence for people. It may hold the names of resources and the messages of exceptions.
  std::string text;
};

// Prints the message on one line, as `level=warning event=clock_leap text="..."`.
std::ostream& operator<<(std::ostream& out, const LogMessage& message);

// It is called on any thread, and often under the engine's lock. So it must be quick, and must not
// call the engine, the runtime or the replica. One engine makes one call at a time, and ignores any
// exception.
using LogHook = std::function<void(const LogMessage&)>;

}  // namespace recount
