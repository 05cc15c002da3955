recount_library(release
  MACHINES machine/cluster_operator.cpp machine/cluster_version.cpp
  SOURCES machine/checks.cpp machine/conditions.cpp machine/gate.cpp machine/hearsay.cpp machine/history.cpp machine/inference.cpp machine/pass.cpp
          machine/payload.cpp machine/semver.cpp
  PUBLIC recount::engine
  PRIVATE fmt::fmt)
recount_tool_sources(release adapter/audit.cpp adapter/diagnosis.cpp adapter/detail.cpp adapter/family.cpp adapter/log_texts.cpp adapter/nodes.cpp
                     adapter/payload_folder.cpp)
