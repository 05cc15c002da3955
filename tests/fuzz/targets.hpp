#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace recount::test {

// Whatever its input, `run` returns or throws an Error.
struct FuzzTarget {
  std::string_view name;
  void (*run)(std::string_view input);
  std::vector<std::string> (*seeds)();  // valid inputs, which `run` accepts
};

[[nodiscard]] std::span<const FuzzTarget> fuzz_targets();

}  // namespace recount::test
