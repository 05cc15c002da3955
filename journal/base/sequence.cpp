#include <recount/sequence.hpp>

#include <ostream>

namespace recount {

std::ostream& operator<<(std::ostream& out, Sequence sequence) { return out << number(sequence); }

}  // namespace recount
