# To add a family, add its folder here.
set(families control_plane crossplane provisioning release workload)

if(RECOUNT_TOOL)
  foreach(family observed ${families})
    string(APPEND declarations "namespace ${family} { kinds::Family family(); }\n")
    string(APPEND calls "${family}::family(), ")
  endforeach()
  configure_file(families.cpp.in families.cpp @ONLY)
  recount_library(kinds USES_JSON
    FOLDERS .
    PUBLIC recount::incident
    PRIVATE fmt::fmt PkgConfig::recount_re2)
  target_sources(recount_kinds PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/families.cpp)
  recount_add_folders(recount_kinds observed/adapter)
  include(kind_files.cmake)
endif()

# A family's machine/ folder is a target of its own, which needs only the core and the runtime. Its
# adapter/ folder is what the command adds, and goes into recount::kinds.
foreach(family generic ${families})
  add_subdirectory(${family})
  if(RECOUNT_TOOL)
    recount_add_folders(recount_kinds ${family}/adapter)
    target_link_libraries(recount_kinds PUBLIC recount::${family})
  endif()
endforeach()
