#pragma once

// Gives a test its own copy of a journal that release 1.0 wrote.

#include <cstdlib>
#include <stdexcept>
#include <string>

#include "tests/support/scratch.hpp"

namespace recount::test {

// Unpacks tests/frozen/format-1/NAME.tar.gz into `scratch`, and returns the journal's folder.
inline std::string unpack_format_1(const Scratch& scratch, const std::string& name) {
  const std::string command = "tar --no-same-owner -xzf tests/frozen/format-1/" + name +
                              ".tar.gz -C '" + scratch.path().string() + "'";
  if (std::system(command.c_str()) != 0) throw std::runtime_error(command + " failed");
  return scratch / name;
}

}  // namespace recount::test
