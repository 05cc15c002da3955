cmake_minimum_required(VERSION 3.25)
project(recount VERSION 1.0.0 LANGUAGES CXX
        DESCRIPTION "Rebuilds conditions and replica counts from their events")

option(RECOUNT_TOOL "Build the importer, the questions and the recount command" ${PROJECT_IS_TOP_LEVEL})
option(RECOUNT_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(RECOUNT_BENCH "Build the benchmark program, which `recount bench` runs; it needs the tool" ${PROJECT_IS_TOP_LEVEL})
option(RECOUNT_INSTALL "Add rules to install and package" ${PROJECT_IS_TOP_LEVEL})
option(RECOUNT_UNITY "Compile the sources of each folder as one unit, which is much faster" ON)
option(RECOUNT_JEMALLOC "Link the command with jemalloc" ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
  endif()
  set(CMAKE_CXX_STANDARD 20)
  set(CMAKE_CXX_EXTENSIONS OFF)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  # Designated initializers leave fields at their defaults on purpose.
  add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wno-missing-field-initializers)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # These two warnings give false alarms inside std::string and std::optional.
    add_compile_options(-Wno-restrict -Wno-maybe-uninitialized)
    # g++ is a tenth faster if it collects no garbage until it uses 800 MB.
    add_compile_options(--param=ggc-min-heapsize=800000)
  else()
    # libstdc++ 12's stable_sort uses a deprecated function.
    add_compile_options(-Wno-deprecated-declarations)
  endif()
  find_program(CCACHE ccache)
  if(CCACHE)
    # Without these settings, ccache caches nothing that uses a precompiled header.
    set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros ${CCACHE})
  endif()
endif()

include(GNUInstallDirs)
include(engine/package/needs.cmake)
recount_find_library_needs(REQUIRED)
if(RECOUNT_TOOL)
  recount_find_tool_needs(REQUIRED)
  find_package(CLI11 REQUIRED)
  find_package(nlohmann_json REQUIRED)
endif()

include(engine/targets.cmake)

add_subdirectory(journal)
add_subdirectory(engine)
if(RECOUNT_TOOL AND RECOUNT_BENCH)
  add_subdirectory(bench)
endif()
if(RECOUNT_INSTALL)
  add_subdirectory(engine/package)
endif()
if(RECOUNT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
