recount_library(control_plane
  MACHINES machine/cluster_machine.cpp machine/control_plane.cpp
  SOURCES machine/counts.cpp machine/matching.cpp machine/next_step.cpp
  PUBLIC recount::engine
  PRIVATE fmt::fmt)
recount_tool_sources(control_plane adapter/audit.cpp adapter/diagnosis.cpp adapter/detail.cpp adapter/family.cpp adapter/recipes.cpp)
