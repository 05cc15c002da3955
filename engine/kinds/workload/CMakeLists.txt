recount_library(workload
  SOURCES deployment.cpp pod.cpp readiness.cpp replica_set.cpp selector.cpp stateful_set.cpp
  PUBLIC recount::engine
  PRIVATE fmt::fmt)
