#pragma once

// The part of the long run that shows how an import grows with the number of dumps.

#include <cstddef>
#include <iosfwd>

#include "bench/workloads/fixture.hpp"

namespace recount::bench {

// Imports `dumps` successive dumps of one made-up namespace, and a tenth as many, and prints how
// the times compare.
void show_dump_series(const Fixture& fixture, std::size_t dumps, std::ostream& out);

}  // namespace recount::bench
