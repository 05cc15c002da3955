# The functions with which every folder defines its targets.

# Adds every .cpp file in the given folders to a target. The files of one folder are compiled as one
# unit, because most of a small file's compile time goes on its headers. So two files in a folder
# must not define the same name, even in an anonymous namespace.
function(recount_add_folders target)
  foreach(folder ${ARGN})
    cmake_path(ABSOLUTE_PATH folder NORMALIZE)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    file(RELATIVE_PATH unit ${PROJECT_SOURCE_DIR} ${folder})
    string(MAKE_C_IDENTIFIER ${unit} unit)
    target_sources(${target} PRIVATE ${sources})
    set_property(SOURCE ${sources} TARGET_DIRECTORY ${target} PROPERTY UNITY_GROUP ${unit})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${RECOUNT_UNITY} UNITY_BUILD_MODE GROUP)
  # g++ takes a file that a unit includes for a header, where this warning would be right.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endfunction()

# Gives a library one of three shared precompiled headers: `base`, `machine` or `json`. The first
# library that asks for a header compiles it, and the later ones reuse it.
function(recount_share_precompiled_header target header)
  set(base <algorithm> <chrono> <filesystem> <functional> <map> <memory> <mutex> <optional> <ranges>
           <set> <sstream> <thread> <unordered_map> <variant> <fmt/format.h>)
  set(machine ${base} <boost/msm/back/state_machine.hpp> <cereal/cereal.hpp>)
  set(json ${base} <cereal/cereal.hpp> <simdjson.h>)
  # A header can be reused only under the same flags, and some dependencies add this flag.
  target_compile_options(${target} PRIVATE -pthread)
  get_property(owner GLOBAL PROPERTY recount_precompiled_${header})
  if(owner)
    target_precompile_headers(${target} REUSE_FROM ${owner})
  else()
    target_precompile_headers(${target} PRIVATE ${${header}})
    set_property(GLOBAL PROPERTY recount_precompiled_${header} ${target})
  endif()
endfunction()

# Defines recount::<name> from the sources in FOLDERS. A host sees only the include/ folder beside
# the caller; all other headers are included by their path from the root of the repository.
# MACHINES are those of the sources that compile Boost.MSM. USES_JSON says that most of the sources
# include simdjson.
function(recount_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "USES_JSON" "" "FOLDERS;MACHINES;PUBLIC;PRIVATE")
  add_library(recount_${name} STATIC)
  add_library(recount::${name} ALIAS recount_${name})
  recount_add_folders(recount_${name} ${arg_FOLDERS})
  # Each machine is a unit of its own, without debug information: the names of MSM's templates
  # would make up to 900 MB of it for one file.
  set_source_files_properties(${arg_MACHINES} PROPERTIES
    COMPILE_OPTIONS -g0 SKIP_UNITY_BUILD_INCLUSION ON)
  target_compile_features(recount_${name} PUBLIC cxx_std_20)
  target_include_directories(recount_${name} PRIVATE ${PROJECT_SOURCE_DIR})
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/include)
    target_include_directories(recount_${name} PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
  endif()
  # A host builds only the libraries that it links, and may link them into a shared library.
  set_target_properties(recount_${name} PROPERTIES
    EXPORT_NAME ${name} EXCLUDE_FROM_ALL $<NOT:$<BOOL:${RECOUNT_INSTALL}>> POSITION_INDEPENDENT_CODE ON)
  target_compile_options(recount_${name} PRIVATE -fno-semantic-interposition)
  if(PROJECT_IS_TOP_LEVEL)
    set(header base)
    if(arg_MACHINES)
      set(header machine)
    elseif(arg_USES_JSON)
      set(header json)
    endif()
    recount_share_precompiled_header(recount_${name} ${header})
  endif()
  set_property(GLOBAL APPEND PROPERTY recount_libraries recount_${name})
  target_link_libraries(recount_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
endfunction()
