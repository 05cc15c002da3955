recount_library(release
  MACHINES cluster_operator.cpp cluster_version.cpp
  SOURCES checks.cpp conditions.cpp gate.cpp hearsay.cpp history.cpp inference.cpp pass.cpp
          payload.cpp semver.cpp
  PUBLIC recount::engine
  PRIVATE fmt::fmt)
recount_tool_sources(release audit.cpp diagnosis.cpp detail.cpp family.cpp log_texts.cpp nodes.cpp
                     payload_folder.cpp)
