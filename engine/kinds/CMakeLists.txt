if(RECOUNT_TOOL)
  recount_library(kinds SOURCES built_in.cpp PUBLIC recount::incident PRIVATE fmt::fmt)
endif()

# A family's machines are a target of their own, which needs only the core and the runtime. These
# are its sources that only the tool needs.
function(recount_tool_sources family)
  if(RECOUNT_TOOL)
    target_sources(recount_kinds PRIVATE ${ARGN})
    target_link_libraries(recount_kinds PUBLIC recount::${family})
  endif()
endfunction()

add_subdirectory(crossplane)
add_subdirectory(generic)
add_subdirectory(release)
add_subdirectory(workload)
