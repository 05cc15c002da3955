#include <recount/cli.hpp>

// jemalloc reads this, if it is linked. With one arena, a question reuses the memory that the
// threads of its import have freed.
extern "C" const char* const malloc_conf = "narenas:1";

int main(int argc, char** argv) { return recount::cli::main(argc, argv); }
