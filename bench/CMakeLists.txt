find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(SQLite3 REQUIRED)
pkg_check_modules(RocksDB REQUIRED IMPORTED_TARGET rocksdb)

# What `recount bench` runs.
recount_library(contest
  SOURCES bare.cpp contest.cpp engine_contest.cpp flat.cpp fleet.cpp key_per_event_store.cpp
          link.cpp reading_laps.cpp sqlite_store.cpp workshop.cpp writing_laps.cpp
  PUBLIC recount::workload fmt::fmt nlohmann_json::nlohmann_json
  PRIVATE PkgConfig::RocksDB SQLite::SQLite3)

if(RECOUNT_BENCH)
  add_executable(recount_bench importing.cpp limits.cpp main.cpp process.cpp soak.cpp)
  target_include_directories(recount_bench PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(recount_bench PRIVATE recount::cli recount::contest CLI11::CLI11)
  add_dependencies(recount_bench recount)
endif()
