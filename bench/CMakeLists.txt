find_package(SQLite3 REQUIRED)

# A library of its own, so that tests can check its arithmetic.
add_library(bench_harness STATIC)
recount_add_folders(bench_harness harness)
target_include_directories(bench_harness PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(bench_harness PUBLIC recount::cli fmt::fmt nlohmann_json::nlohmann_json)

add_executable(recount_bench)
recount_add_folders(recount_bench link baselines workloads .)
set_source_files_properties(link/link.cpp baselines/bare.cpp baselines/tracked_links.cpp query_trials.cpp PROPERTIES
  COMPILE_OPTIONS -g0 SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(recount_bench PRIVATE bench_harness recount::workload CLI11::CLI11
                      recount::postgres PkgConfig::recount_libpq PkgConfig::recount_rocksdb SQLite::SQLite3)
# It times `recount import`.
add_dependencies(recount_bench recount)
