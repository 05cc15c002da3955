recount_library(cli
  SOURCES answer_json.cpp audit_command.cpp bench_command.cpp citations.cpp cli.cpp
          describe_command.cpp description.cpp diagram.cpp diff_command.cpp get_command.cpp
          import_command.cpp json_output.cpp page_data.cpp plan_command.cpp process.cpp
          progress_bar.cpp record_command.cpp replay_command.cpp report_command.cpp source.cpp
          status_command.cpp status_view.cpp table.cpp text.cpp timeline_command.cpp
          timeline_view.cpp upkeep_commands.cpp why_command.cpp
  PUBLIC recount::engine
  PRIVATE recount::contest recount::kinds fmt::fmt
          $<BUILD_INTERFACE:CLI11::CLI11> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
recount_precompile(recount_cli <fmt/format.h> <nlohmann/json.hpp> <simdjson.h>)
set_property(SOURCE cli.cpp PROPERTY COMPILE_DEFINITIONS RECOUNT_VERSION="${PROJECT_VERSION}")
include(page/embed.cmake)

add_executable(recount main.cpp)
target_link_libraries(recount PRIVATE recount::cli)
add_custom_command(TARGET recount POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink recount $<TARGET_FILE_DIR:recount>/kubectl-recount)
set_target_properties(recount PROPERTIES EXCLUDE_FROM_ALL $<NOT:$<BOOL:${PROJECT_IS_TOP_LEVEL}>>)
