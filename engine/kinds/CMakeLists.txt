# To add a family, add its folder here.
set(families control_plane crossplane provisioning release workload)

if(RECOUNT_TOOL)
  foreach(family ${families})
    string(APPEND declarations "namespace ${family} { kinds::Family family(); }\n")
    string(APPEND calls "${family}::family(), ")
  endforeach()
  configure_file(families.cpp.in families.cpp @ONLY)
  recount_library(kinds
    SOURCES built_in.cpp ${CMAKE_CURRENT_BINARY_DIR}/families.cpp
    PUBLIC recount::incident
    PRIVATE fmt::fmt)
  recount_precompile(recount_kinds <fmt/format.h> <simdjson.h>)
endif()

# A family's machines are a target of their own, which needs only the core and the runtime. These
# are its sources that only the tool needs.
function(recount_tool_sources family)
  if(RECOUNT_TOOL)
    target_sources(recount_kinds PRIVATE ${ARGN})
    target_link_libraries(recount_kinds PUBLIC recount::${family})
  endif()
endfunction()

foreach(family generic ${families})
  add_subdirectory(${family})
endforeach()
