recount_library(cli
  SOURCES render/answer_json.cpp commands/audit_command.cpp commands/bench_command.cpp render/citations.cpp cli.cpp
          commands/describe_command.cpp render/description.cpp render/diagram.cpp commands/diff_command.cpp commands/get_command.cpp
          commands/import_command.cpp render/json_output.cpp page/page_data.cpp commands/plan_command.cpp process.cpp
          render/progress_bar.cpp commands/record_command.cpp commands/replay_command.cpp commands/report_command.cpp commands/source.cpp
          commands/status_command.cpp render/status_view.cpp render/table.cpp render/text.cpp commands/timeline_command.cpp
          render/timeline_view.cpp commands/upkeep_commands.cpp commands/why_command.cpp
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
