#pragma once

// Reads the words that controllers use in a status: in a phase, a reason, a message or the type of
// a condition.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace recount::incident {

// What a text says about its object. If a text has words of several tones, the last tone wins.
enum class Tone : std::uint8_t {
  none,
  good,      // Ready, Succeeded, green
  warning,   // Warning, HEALTH_WARN
  unmet,     // NotReady, Unavailable, yellow
  busy,      // Pending, Updating
  unwanted,  // NotRequired, Disabled: nobody has asked for it
  paused,    // Suspended, Stopped
  error,     // InstallFailed, Degraded, "cannot pull the image"
};

// Splits "TLSReady", "tls_ready" and "TLS ready" alike into lower-case words.
[[nodiscard]] std::vector<std::string> words_in(std::string_view text);

// A negation turns a word round: "NoErrors" is good, and "NotReady" is unmet. In a sentence, names
// such as "shop/error-pages" are skipped.
[[nodiscard]] Tone tone_of(std::string_view text);

}  // namespace recount::incident
