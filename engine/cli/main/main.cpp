#include <recount/cli.hpp>

int main(int argc, char** argv) { return recount::cli::main(argc, argv); }
