recount_library(release
  FOLDERS machine
  MACHINES machine/cluster_operator.cpp machine/cluster_version.cpp
  PUBLIC recount::engine
  PRIVATE fmt::fmt)
