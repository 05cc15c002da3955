#pragma once

// The `recount` command as a library. Link the target `recount::cli` to use it.
//
// The stock command can read any host's journal, but it lacks the host's machines, so it can only
// show the transitions that were recorded. A host that builds the command with its own machines can
// also replay and verify their events, fire their timers and `describe` them. This is the whole
// program:
//
//   int main(int argc, char** argv) {
//     return recount::cli::main(argc, argv, recount::Rules::of<Volume>());
//   }
//
// docs/commands.md describes the commands, their flags and their output.

#include <chrono>
#include <functional>
#include <ostream>
#include <string>
#include <vector>

#include <recount/rules.hpp>

namespace recount::cli {

// Where a command prints, and how it learns that it should stop. The caller owns both streams and
// must keep them alive until `run` returns.
struct Console {
  std::ostream& out;  // receives the answer
  std::ostream& err;  // receives warnings, errors and progress

  // Whether to colour the text on `out` with ANSI escape sequences.
  bool colour = false;
  // Whether to draw a progress bar on `err` during slow work. Set this only for a terminal.
  bool progress = false;

  // The long-running commands (`record`, `timeline --follow` and `bench`) call this repeatedly, on
  // the thread that called `run`. It should sleep for the given time, which may be zero, and then
  // return true to continue or false to stop. The default stops the command at the first call.
  std::function<bool(std::chrono::milliseconds)> wait = [](auto /*unused*/) { return false; };

  // The folder with the user's own descriptions of kinds. It is skipped if it is empty or does not
  // exist. `main` sets it to $XDG_CONFIG_HOME/recount/kinds.
  std::string kinds_folder{};
};

// Descriptions of kinds that a host builds into its tool, in the YAML form of
// docs/adding-a-kind.md. They replace the built-in descriptions of the same kinds, and a user's
// files replace them in turn.
struct KindFile {
  std::string name;  // what an error message calls the file
  std::string yaml;
};

// Runs one command in this process and returns its exit status:
//
//   0  The command answered.
//   1  The command found what it checks for: a contradiction (`audit`), non-determinism (`replay`),
//      a fault (`verify`), a loss (`repair`), a change of state (`preview`), or with --exit-code a
//      cause (`why`) or a warning (`plan`).
//   2  The command could not answer. The reason has been printed on `console.err`.
//
// `arguments` starts with the command's name, not the program's: {"status", "-f", "audit.log"}.
// `host_rules` supplies machines to use in addition to the built-in ones. Profiles that were chosen
// in `host_rules` are ignored, except by `preview`; the user selects profiles with --rules. This
// function does not throw.
int run(std::vector<std::string> arguments, const Console& console, const Rules& host_rules = {},
        const std::vector<KindFile>& host_kinds = {});

// Calls `run` with the process's arguments, standard output and standard error. Colour and progress
// are turned on for a terminal, and a non-empty NO_COLOR turns colour off.
//
// This function changes process-wide state, so call it only as the body of your `main`. It stops
// synchronising the C++ streams with C stdio, and the long-running commands install handlers for
// SIGINT and SIGTERM so that they can stop cleanly.
int main(int argc, char** argv, const Rules& host_rules = {},
         const std::vector<KindFile>& host_kinds = {});

}  // namespace recount::cli
