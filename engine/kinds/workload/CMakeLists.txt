recount_library(workload
  SOURCES deployment.cpp labels.cpp pod.cpp readiness.cpp replica_set.cpp rollout.cpp
          selector.cpp stateful_set.cpp time_bag.cpp
  PUBLIC recount::engine
  PRIVATE fmt::fmt)
recount_tool_sources(workload family.cpp)
