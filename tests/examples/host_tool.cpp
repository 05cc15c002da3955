#include <recount/cli.hpp>

#include "tests/support/storage.hpp"

int main(int argc, char** argv) {
  return recount::cli::main(argc, argv, recount::Rules::of<recount::test::Pool>());
}
