recount_library(cli USES_JSON
  FOLDERS render page commands .
  PUBLIC recount::engine
  PRIVATE recount::kinds recount::postgres fmt::fmt
          $<BUILD_INTERFACE:CLI11::CLI11> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
target_compile_definitions(recount_cli PRIVATE RECOUNT_VERSION="${PROJECT_VERSION}")
include(page/embed.cmake)

add_executable(recount main/main.cpp)
target_link_libraries(recount PRIVATE recount::cli)
# Imports and questions allocate many small objects, and run about a third faster with jemalloc. No
# library links it, because a host chooses its own allocator.
if(RECOUNT_JEMALLOC)
  recount_find_module(jemalloc jemalloc REQUIRED)
  target_link_libraries(recount PRIVATE PkgConfig::recount_jemalloc)
endif()
add_custom_command(TARGET recount POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink recount $<TARGET_FILE_DIR:recount>/kubectl-recount)
set_target_properties(recount PROPERTIES EXCLUDE_FROM_ALL $<NOT:$<BOOL:${PROJECT_IS_TOP_LEVEL}>>)
