find_package(GTest REQUIRED)
include(GoogleTest)

function(recount_tests name)
  add_executable(${name} ${ARGN})
  # Optimising a test's own code takes far longer than running it.
  target_compile_options(${name} PRIVATE $<$<CONFIG:Release>:-O0>)
  target_link_libraries(${name} PRIVATE test_kinds GTest::gmock_main)
  gtest_discover_tests(${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} DISCOVERY_MODE PRE_TEST
                       NO_PRETTY_VALUES PROPERTIES ENVIRONMENT XDG_CONFIG_HOME=/dev/null LABELS ${name})
endfunction()

add_library(test_kinds STATIC support/hosting.cpp support/ledger.cpp support/memory_database.cpp support/storage.cpp)
target_include_directories(test_kinds PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(test_kinds PUBLIC recount::runtime PkgConfig::recount_zstd)

# A program of its own, so that the ThreadSanitizer build need not compile the other tests.
recount_tests(thread_tests core/write/threads_test.cpp core/partition/partition_test.cpp core/replica/replica_test.cpp)
# If the program exported its instrumented copies of the standard library's templates, RocksDB would
# call them, and ThreadSanitizer would see RocksDB's own accesses without the atomics that order them.
target_link_options(thread_tests PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/core/write/threads.map)
if(NOT RECOUNT_TOOL)
  return()
endif()
# It links none of the built-in kinds but the generic one, which keeps that build short too.
recount_add_folders(thread_tests capture/threads)
target_sources(thread_tests PRIVATE ${PROJECT_SOURCE_DIR}/engine/kinds/generic/adapter/generic_adapter.cpp)
target_link_libraries(thread_tests PRIVATE recount::capture recount::generic fmt::fmt)

# Optimising ten releases of two machines takes far longer than running them.
add_library(test_builds STATIC simulation/builds/build.cpp)
target_compile_options(test_builds PRIVATE -O0)
target_link_libraries(test_builds PUBLIC test_kinds fmt::fmt)

add_executable(simulate)
recount_add_folders(simulate simulation)
target_compile_definitions(simulate PRIVATE RECOUNT_OLD_JOURNAL="${CMAKE_CURRENT_SOURCE_DIR}/simulation/format-1")
target_link_libraries(simulate PRIVATE test_builds)
add_test(NAME Simulation COMMAND simulate 1000)
set_tests_properties(Simulation PROPERTIES LABELS unsanitized COST 60)
add_executable(simulate_replicas)
recount_add_folders(simulate_replicas simulation/replicas)
target_link_libraries(simulate_replicas PRIVATE test_builds)
add_test(NAME Simulation.Replicas COMMAND simulate_replicas 500)
add_test(NAME Simulation.Replicas.PlantedBugs COMMAND simulate_replicas --planted)
set_tests_properties(Simulation.Replicas Simulation.Replicas.PlantedBugs PROPERTIES LABELS unsanitized COST 60)
# A program of its own, because the simulated disk replaces functions of the C library.
add_executable(manifest_test simulation/manifest/manifest_test.cpp simulation/calls.cpp simulation/disk.cpp)
target_link_libraries(manifest_test PRIVATE test_kinds GTest::gmock_main)
add_test(NAME Simulation.ManifestSwitch COMMAND manifest_test)
set_tests_properties(Simulation.ManifestSwitch PROPERTIES LABELS unsanitized COST 20)

add_executable(crash_points crash_points/crash_points_test.cpp simulation/calls.cpp simulation/disk.cpp)
target_compile_options(crash_points PRIVATE $<$<CONFIG:Release>:-O0>)
target_link_libraries(crash_points PRIVATE test_kinds recount::kinds fmt::fmt GTest::gmock_main)
add_test(NAME CrashPoints COMMAND crash_points WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(CrashPoints PROPERTIES LABELS unsanitized COST 30)

find_package(rapidcheck REQUIRED)

add_subdirectory(${PROJECT_SOURCE_DIR}/docs/examples examples)
add_subdirectory(frozen)
add_subdirectory(fuzz)
add_executable(doomed_writer programs/doomed_writer.cpp)
target_link_libraries(doomed_writer PRIVATE test_kinds)
add_executable(replica_host programs/replica_host.cpp)
target_compile_options(replica_host PRIVATE $<$<CONFIG:Release>:-O0>)
target_link_libraries(replica_host PRIVATE test_builds recount::postgres nlohmann_json::nlohmann_json)
add_executable(host_tool programs/host_tool.cpp)
target_link_libraries(host_tool PRIVATE test_kinds recount::cli)

recount_tests(recount_tests support/tool.cpp fuzz/fuzz_test.cpp)
recount_add_folders(recount_tests
  capture capture/redaction capture/syntax cli examples journal recordings runtime runtime/testing scenarios specs
  core/admin core/api core/deploy core/model core/replay core/state core/storage
  kinds/control_plane kinds/crossplane kinds/provisioning kinds/release kinds/workload)
target_link_libraries(recount_tests PRIVATE recount::cli recount::kinds fuzz_targets fmt::fmt nlohmann_json::nlohmann_json rapidcheck)
target_precompile_headers(recount_tests PRIVATE <chrono> <filesystem> <ranges> <thread> <gmock/gmock.h>
  <nlohmann/json.hpp> <recount/matchers.hpp> <recount/test_kit.hpp>)
add_dependencies(recount_tests doomed_writer files first_machine host_tool recount supervisor)
if(RECOUNT_BENCH)
  target_sources(recount_tests PRIVATE bench/bench_test.cpp)
  target_link_libraries(recount_tests PRIVATE bench_harness)
  add_dependencies(recount_tests recount_bench)
endif()

find_package(Python3 3.9)
if(Python3_FOUND)
  foreach(incident invalid-edit rke2-rollout stalled-install)
    add_test(NAME Example.IsAsGenerated/${incident}
      COMMAND sh -c "rm -rf $2 && \"$0\" -B \"$1/$2/generate.py\" $2 && diff -r -x generate.py \"$1/$2\" $2"
              ${Python3_EXECUTABLE} ${PROJECT_SOURCE_DIR}/docs/examples ${incident})
  endforeach()
  # Takes the test's name, its script and that script's arguments.
  function(add_script name script)
    add_test(NAME ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
             COMMAND ${Python3_EXECUTABLE} -B tests/${script}_test.py ${ARGN})
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 COST 30 ENVIRONMENT XDG_CONFIG_HOME=/dev/null)
  endfunction()
  foreach(suite audit_policies gke_policy bundles causes incidents_corpus clusters collectors dumps dumps_property exports hidden_values hiding_corpus journal_files live
                losses manual prune public_corpus record record_cluster record_faults recordings_corpus report
                saved_files)
    add_script(Incident.${suite} incident/${suite} $<TARGET_FILE:recount>)
  endforeach()
  foreach(suite commands database_faults leader_faults standby_faults)
    add_script(Postgres.${suite} postgres/${suite} $<TARGET_FILE_DIR:recount>)
    set_tests_properties(Postgres.${suite} PROPERTIES LABELS "postgres;unsanitized")
  endforeach()
  add_script(Frozen.commands frozen/commands $<TARGET_FILE:recount>)
  add_script(Frozen.journals frozen/journals $<TARGET_FILE:recount> $<TARGET_FILE:frozen_host>)
  add_script(Layers layers)
  add_script(Example.Mirror examples/mirror $<TARGET_FILE:mirror> $<TARGET_FILE:recount>)
  set_tests_properties(Example.Mirror Frozen.commands Frozen.journals Incident.dumps_property Incident.gke_policy Incident.incidents_corpus Incident.hiding_corpus
                       Incident.public_corpus Incident.recordings_corpus Incident.report PROPERTIES LABELS unsanitized)
  foreach(route Host.test_add_subdirectory Host.test_fetch_content Host.test_find_package Host.test_a_replicated_host
                Host.test_a_tool_and_a_shared_library_of_its_own Tool)
    add_script(Package.${route} package/routes ${PROJECT_BINARY_DIR} ${route})
    set_tests_properties(Package.${route} PROPERTIES LABELS "package;unsanitized")
  endforeach()
  # FetchContent ends in add_subdirectory and compiles the same files, so only `./dev matrix` runs both.
  set_property(TEST Package.Host.test_add_subdirectory APPEND PROPERTY LABELS matrix)
endif()

# Each of these mistakes must fail to compile, and the first error must say what to do.
add_library(mistakes OBJECT programs/mistakes.cpp)
target_link_libraries(mistakes PRIVATE recount::engine)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  set(first_error_only -fmax-errors=1)
else()
  set(first_error_only -ferror-limit=1)
endif()
function(add_mistake name message)
  add_test(NAME Mistake.${name}
    COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only ${first_error_only} -D${name}
            "-I$<JOIN:$<TARGET_PROPERTY:mistakes,INCLUDE_DIRECTORIES>,;-I>"
            ${CMAKE_CURRENT_SOURCE_DIR}/programs/mistakes.cpp
    COMMAND_EXPAND_LISTS)
  set_tests_properties(Mistake.${name} PROPERTIES
    PASS_REGULAR_EXPRESSION "error: static.assert[^\n]*recount: ${message}" LABELS unsanitized)
endfunction()
add_mistake(ACTION_AS_GUARD "a guard returns bool.*if this is an action, put it before the guard")
add_mistake(ACTION_OF_ANOTHER_EVENT "an action takes .Data&., then optionally its row's event")
add_mistake(ACTION_ON_A_COPY "this action cannot change the data. take it as Data&")
add_mistake(CHILD_WITHOUT_ROW "updates from this child would be lost. give this Child<> a row in every state")
add_mistake(COLUMNS_SWAPPED "write a row as Row<from, event, to, action, guard>")
add_mistake(DATA_WITHOUT_EQUALITY "add `bool operator==")
add_mistake(EVENT_WITHOUT_FIELDS "list the fields of this event in RECOUNT_FIELDS")
add_mistake(EVENT_WITHOUT_ROW "this event has no row. give it one")
add_mistake(EVENT_WITHOUT_TAG "add `static constexpr Tag tag")
add_mistake(FIELD_LEFT_OUT "a field of this struct would be lost. add it to its RECOUNT_FIELDS")
add_mistake(FIELD_LISTED_TWICE "a field is listed twice. list each field once")
add_mistake(FLOATING_POINT "floating point does not replay the same everywhere. store an integer")
add_mistake(GUARD_AS_ACTION "an action returns void. if this is a guard, write `none` before it")
add_mistake(INDEX_NAMED_TWICE "give each of the machine.s indexes a name of its own")
add_mistake(LINK_WITHOUT_ROW "add Child<> of this kind to the parent's Events")
add_mistake(ROW_ACROSS_REGIONS "a row leads into another region.*keep each region's rows")
add_mistake(ROW_WITHOUT_EVENT "add this row's event to the kind's Events")
add_mistake(SEND_WITHOUT_ROW "this kind has no row for this event. add it to the kind's Events")
add_mistake(SPEC_NEVER_OBSERVED "say when a new spec has been seen")
add_mistake(STATE_NEVER_REACHED "no row leads to this state. add one")
add_mistake(SUMMARY_NOT_GIVEN "add `static Summary summary")
add_mistake(TIMER_OF_THE_WRONG_TYPE "At takes a function.*for a duration, use After")
