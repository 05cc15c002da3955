#pragma once

#include <chrono>
#include <functional>
#include <ostream>
#include <string>
#include <vector>

#include <recount/rules.hpp>

namespace recount::cli {

struct Console {
  std::ostream& out;
  std::ostream& err;
  bool colour = false;    // on `out`
  bool progress = false;  // on `err`
  // Waits that long, for `record` and --follow. Returns false once the user has asked to stop.
  std::function<bool(std::chrono::milliseconds)> wait = [](auto /*unused*/) { return false; };
};

// Runs one command, whose name is the first argument, and returns the exit status: 0 if it
// answered, 1 if it found the fault that it looks for, and 2 if it could not answer. It does not
// throw. `host_rules` are machines besides the built-in ones.
int run(std::vector<std::string> arguments, const Console& console, const Rules& host_rules = {});

// The same on this process's arguments and terminal. It makes a host's own `recount`:
//
//   int main(int argc, char** argv) { return cli::main(argc, argv, Rules::of<Volume>()); }
int main(int argc, char** argv, const Rules& host_rules = {});

}  // namespace recount::cli
