recount_library(workload
  MACHINES deployment.cpp pod.cpp replica_set.cpp stateful_set.cpp
  SOURCES labels.cpp readiness.cpp rollout.cpp selector.cpp time_bag.cpp
  PUBLIC recount::engine
  PRIVATE fmt::fmt)
recount_tool_sources(workload audit.cpp diagnosis.cpp family.cpp)
