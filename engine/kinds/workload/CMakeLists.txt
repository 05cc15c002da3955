recount_library(workload
  MACHINES machine/deployment.cpp machine/pod.cpp machine/replica_set.cpp machine/stateful_set.cpp
  SOURCES machine/labels.cpp machine/readiness.cpp machine/rollout.cpp machine/selector.cpp machine/time_bag.cpp
  PUBLIC recount::engine
  PRIVATE fmt::fmt)
recount_tool_sources(workload adapter/audit.cpp adapter/diagnosis.cpp adapter/family.cpp)
