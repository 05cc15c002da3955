recount_library(control_plane
  FOLDERS machine
  MACHINES machine/cluster_machine.cpp machine/control_plane.cpp
  PUBLIC recount::engine
  PRIVATE fmt::fmt)
