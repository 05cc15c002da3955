recount_library(control_plane
  SOURCES cluster_machine.cpp control_plane.cpp counts.cpp matching.cpp next_step.cpp
  PUBLIC recount::engine
  PRIVATE fmt::fmt)
recount_tool_sources(control_plane detail.cpp family.cpp recipes.cpp)
