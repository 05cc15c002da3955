#include <recount/cli.hpp>

#include "tests/support/storage.hpp"

using recount::test::Pool;

int main(int argc, char** argv) {
  return recount::cli::main(argc, argv, recount::Rules::of<Pool>());
}
