// libFuzzer's entry points. Its first argument is a folder for the corpus, named for the target.
#include <algorithm>
#include <cstdint>
#include <iostream>

#include <recount/error.hpp>

#include "tests/fuzz/targets.hpp"
#include "tests/support/scratch.hpp"

namespace {

const recount::test::FuzzTarget* target = nullptr;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names
extern "C" int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  using namespace recount::test;
  const std::filesystem::path corpus = *argc > 1 ? (*argv)[1] : "";
  const auto found =
      std::ranges::find(fuzz_targets(), corpus.filename().native(), &FuzzTarget::name);
  if (found == fuzz_targets().end()) {
    for (const FuzzTarget& known : fuzz_targets()) std::cout << known.name << '\n';
    std::exit(*argc > 1 ? 2 : 0);
  }
  target = &*found;
  std::filesystem::create_directories(corpus);
  for (int number = 0; const std::string& seed : target->seeds())
    write_file(corpus / ("seed-" + std::to_string(number++)), seed);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
  target->run({reinterpret_cast<const char*>(data), size});
  return 0;
} catch (const recount::Error&) {
  return 0;
}
// NOLINTEND(readability-identifier-naming)
