find_package(benchmark REQUIRED)

add_executable(replay_bench bare_link.cpp link.cpp replay_bench.cpp)
target_include_directories(replay_bench PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(replay_bench PRIVATE recount::engine benchmark::benchmark fmt::fmt)
