find_package(GTest REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

add_library(test_support STATIC support/ledger.cpp support/storage.cpp support/tool.cpp)
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(test_support
  PUBLIC recount::cli recount::kinds recount::workload fmt::fmt nlohmann_json::nlohmann_json
         GTest::gmock)

add_executable(doomed_writer journal/doomed_writer.cpp)
target_link_libraries(doomed_writer PRIVATE test_support)

add_executable(recount_tests
  capture/import_test.cpp
  capture/syntax_test.cpp
  cli/cli_test.cpp
  core/codec_test.cpp
  core/determinism_test.cpp
  core/engine_test.cpp
  core/evolution_test.cpp
  core/format_test.cpp
  journal/journal_test.cpp
  journal/kill_test.cpp
  kinds/workload_test.cpp
  recordings/recordings_test.cpp
  scenarios/cluster.cpp
  scenarios/scenarios_test.cpp)
target_link_libraries(recount_tests PRIVATE test_support rapidcheck GTest::gmock_main)
add_dependencies(recount_tests doomed_writer)
gtest_discover_tests(recount_tests WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} DISCOVERY_MODE PRE_TEST
                     NO_PRETTY_VALUES)

# Each of these mistakes must fail to compile, with recount's own message.
add_library(mistakes OBJECT core/mistakes.cpp)
target_link_libraries(mistakes PRIVATE recount::engine)
function(add_mistake name message)
  add_test(NAME Mistake.${name}
    COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -D${name}
            "-I$<JOIN:$<TARGET_PROPERTY:mistakes,INCLUDE_DIRECTORIES>,;-I>"
            ${CMAKE_CURRENT_SOURCE_DIR}/core/mistakes.cpp
    COMMAND_EXPAND_LISTS)
  set_tests_properties(Mistake.${name} PROPERTIES
    PASS_REGULAR_EXPRESSION "static.assert[^\n]*recount: ${message}" LABELS compiler)
endfunction()
add_mistake(SEND_WITHOUT_ROW "this kind has no row for this event")
add_mistake(EVENT_WITHOUT_ROW "one of the kind's Events has no row")
add_mistake(GUARD_AS_ACTION "an action returns void")
add_mistake(ROW_ACROSS_REGIONS "two regions share a state")
add_mistake(FLOATING_POINT "floating point")

# The example is run twice: the second time it finds its volume in the journal.
add_executable(volume_example ${PROJECT_SOURCE_DIR}/docs/examples/volume.cpp)
target_link_libraries(volume_example PRIVATE recount::engine)
add_test(NAME Example.Volume
  COMMAND sh -c [[rm -rf example.journal && "$0" example.journal && "$0" example.journal]]
          $<TARGET_FILE:volume_example>)
set_tests_properties(Example.Volume PROPERTIES
  PASS_REGULAR_EXPRESSION "^applied, applied\nrefused, unchanged\n$")
