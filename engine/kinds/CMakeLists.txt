# A family's machines are a target of their own, which needs only the core and the runtime.
add_subdirectory(crossplane)
add_subdirectory(generic)
add_subdirectory(workload)

if(RECOUNT_TOOL)
  recount_library(kinds
    SOURCES built_in.cpp crossplane/readings.cpp generic/reading.cpp workload/readings.cpp
    PUBLIC recount::incident
    PRIVATE recount::crossplane recount::generic recount::workload)
endif()
