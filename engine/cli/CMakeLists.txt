find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

recount_library(cli
  SOURCES answer_json.cpp audit_command.cpp bench_command.cpp citations.cpp cli.cpp
          describe_command.cpp description.cpp diagram.cpp diff_command.cpp get_command.cpp
          import_command.cpp json_output.cpp page_data.cpp plan_command.cpp process.cpp
          progress_bar.cpp record_command.cpp replay_command.cpp report_command.cpp source.cpp
          status_command.cpp status_view.cpp table.cpp text.cpp timeline_command.cpp
          timeline_view.cpp upkeep_commands.cpp why_command.cpp
  PUBLIC recount::engine
  PRIVATE recount::contest recount::kinds CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
recount_precompile(recount_cli <fmt/format.h> <nlohmann/json.hpp> <simdjson.h>)
include(page/embed.cmake)

add_executable(recount main.cpp)
target_link_libraries(recount PRIVATE recount::cli)
