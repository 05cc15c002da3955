#pragma once

// Every type of change that a host can make, by number, for tests that choose them at random.

#include <string>

#include "tests/support/host.hpp"
#include "tests/support/ledger.hpp"
#include "tests/support/storage.hpp"

namespace recount::test {

inline constexpr int change_types = 16;

template <class Kind>
Handle<Kind> ensure_numbered(Host& host, int name) {
  return host->ensure<Kind>("", std::to_string(name));
}

// `one` and `other` are the names of the resources. Some changes throw, on purpose.
inline Outcome make_change(Host& host, int action, int one, int other) {
  const std::string node = "n" + std::to_string(other % 2);
  switch (action) {
    case 0:
    case 1: return ensure_numbered<Volume>(host, one).send(Requested{node});
    case 2:
    case 3: return ensure_numbered<Volume>(host, one).send(Attached{node, 7});
    case 4: return ensure_numbered<Volume>(host, one).send(PathLost{});
    case 5: return ensure_numbered<Volume>(host, one).send(PassFailed{node});
    case 6: return ensure_numbered<Volume>(host, one).link<Pool>("", std::to_string(other));
    case 7: {
      const Handle<Pool> parent = ensure_numbered<Pool>(host, other);
      return ensure_numbered<Pool>(host, one).link(parent);
    }
    case 8: return ensure_numbered<Pool>(host, one).link<Pool>("", std::to_string(other));
    case 9: return ensure_numbered<Volume>(host, one).unlink<Pool>();
    case 10:
      return other == 0 ? ensure_numbered<Pool>(host, one).remove()
                        : ensure_numbered<Volume>(host, one).remove();
    case 11: return ensure_numbered<Pool>(host, one).send(Resized{other});
    case 12:
      return ensure_numbered<Ledger>(host, one).send(
          Scheduled{host.now + std::chrono::seconds(5), other == 0 ? "throw" : ""});
    case 13:
    case 14: {
      const std::string key = std::to_string(one) + node;
      return ensure_numbered<Volume>(host, one).send(PassFailed{node}, {.key = key});
    }
    default: return ensure_numbered<Ledger>(host, one).send(ThrowRequested{});
  }
}

}  // namespace recount::test
