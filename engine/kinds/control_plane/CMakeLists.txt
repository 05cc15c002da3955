recount_library(control_plane
  MACHINES cluster_machine.cpp control_plane.cpp
  SOURCES counts.cpp matching.cpp next_step.cpp
  PUBLIC recount::engine
  PRIVATE fmt::fmt)
recount_tool_sources(control_plane audit.cpp diagnosis.cpp detail.cpp family.cpp recipes.cpp)
