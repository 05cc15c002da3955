recount_library(workload
  FOLDERS machine
  MACHINES machine/deployment.cpp machine/pod.cpp machine/replica_set.cpp machine/stateful_set.cpp
  PUBLIC recount::engine
  PRIVATE fmt::fmt)
