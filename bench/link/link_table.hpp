#pragma once

#include <recount/table.hpp>

#include "bench/link/link.hpp"

namespace recount::bench {

using Idle = State<"Idle">;
using Dialling = State<"Dialling">;
using Up = State<"Up">;
using Sound = State<"Sound">;
using Suspect = State<"Suspect">;
using Broken = State<"Broken">;

// `Line` is recount's Row, or the baseline's. No two rows match the same event in the same state.
// clang-format off
template <template <class...> class Rows, template <class, class, class, auto, auto> class Line>
using LinkTable = Rows<
    Line<Idle,     Dialled,  Dialling, dial,        none>,
    Line<Dialling, Dialled,  Stay,     dial,        none>,
    Line<Dialling, Answered, Up,       connect,     none>,
    Line<Dialling, Dropped,  Idle,     hang_up,     none>,
    Line<Up,       Answered, Stay,     connect,     none>,
    Line<Up,       Dropped,  Idle,     hang_up,     none>,
    Line<Sound,    Probed,   Stay,     count_probe, passed>,
    Line<Sound,    Probed,   Suspect,  count_probe, failed>,
    Line<Suspect,  Probed,   Sound,    count_probe, passed>,
    Line<Suspect,  Probed,   Broken,   count_probe, failed>,
    Line<Broken,   Probed,   Sound,    count_probe, passed>,
    Line<Broken,   Probed,   Stay,     count_probe, failed>>;
// clang-format on

}  // namespace recount::bench
