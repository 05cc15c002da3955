recount_library(workload
  SOURCES deployment.cpp pod.cpp readiness.cpp replica_set.cpp rollout.cpp selector.cpp
          stateful_set.cpp
  PUBLIC recount::engine
  PRIVATE fmt::fmt)
