# What `recount bench` runs.
recount_library(contest
  SOURCES bare.cpp contest.cpp engine_contest.cpp flat.cpp fleet.cpp key_per_event_store.cpp
          link.cpp reading_laps.cpp sqlite_store.cpp workshop.cpp writing_laps.cpp
  PUBLIC recount::workload fmt::fmt $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>
  PRIVATE PkgConfig::recount_rocksdb SQLite::SQLite3)

if(RECOUNT_BENCH)
  add_executable(recount_bench importing.cpp limits.cpp main.cpp process.cpp soak.cpp)
  target_include_directories(recount_bench PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(recount_bench PRIVATE recount::cli recount::contest CLI11::CLI11)
  add_dependencies(recount_bench recount)
endif()
