cmake_minimum_required(VERSION 3.25)
project(recount VERSION 1.0.0 LANGUAGES CXX
        DESCRIPTION "Rebuilds conditions and replica counts from their events")

option(RECOUNT_TOOL "Build the importer, the questions and the recount command" ${PROJECT_IS_TOP_LEVEL})
option(RECOUNT_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(RECOUNT_BENCH "Build the full benchmark; it needs the tool" ${PROJECT_IS_TOP_LEVEL})
option(RECOUNT_INSTALL "Add rules to install and package" ${PROJECT_IS_TOP_LEVEL})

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
    # These misfire inside std::string and std::optional.
    add_compile_options(-Wno-restrict -Wno-maybe-uninitialized)
  else()
    # And this inside libstdc++ 12's stable_sort.
    add_compile_options(-Wno-deprecated-declarations)
  endif()
  find_program(CCACHE ccache)
  if(CCACHE)
    # Otherwise it caches nothing that uses a precompiled header.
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

# For a target with many sources, half of whose time goes on other libraries' headers.
function(recount_precompile target)
  if(PROJECT_IS_TOP_LEVEL)
    target_precompile_headers(${target} PRIVATE <algorithm> <chrono> <filesystem> <functional> <map>
                              <memory> <ranges> <set> <variant> ${ARGN})
  endif()
endfunction()

# Defines recount::<name>. A host sees only the folder's include/; other headers are named from the
# root of the repository. MACHINES are the sources that compile Boost.MSM.
function(recount_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "MACHINES;SOURCES;PUBLIC;PRIVATE")
  add_library(recount_${name} STATIC ${arg_MACHINES} ${arg_SOURCES})
  # The names of MSM's templates would make up to 900 MB of debug information a file.
  set_property(SOURCE ${arg_MACHINES} PROPERTY COMPILE_OPTIONS -g0)
  add_library(recount::${name} ALIAS recount_${name})
  target_compile_features(recount_${name} PUBLIC cxx_std_20)
  target_include_directories(recount_${name} PRIVATE ${PROJECT_SOURCE_DIR})
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/include)
    target_include_directories(recount_${name} PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
  endif()
  # A host builds only those that it links, which it may do into a shared library of its own.
  set_target_properties(recount_${name} PROPERTIES
    EXPORT_NAME ${name} EXCLUDE_FROM_ALL $<NOT:$<BOOL:${RECOUNT_INSTALL}>> POSITION_INDEPENDENT_CODE ON)
  target_compile_options(recount_${name} PRIVATE -fno-semantic-interposition)
  set_property(GLOBAL APPEND PROPERTY recount_libraries recount_${name})
  target_link_libraries(recount_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
endfunction()

add_subdirectory(journal)
add_subdirectory(engine)
if(RECOUNT_TOOL)
  add_subdirectory(bench)
endif()
if(RECOUNT_INSTALL)
  add_subdirectory(engine/package)
endif()
if(RECOUNT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
