# The libraries that recount links. Its own build and its installed package both find them here.
# The arguments are REQUIRED, QUIET or none; `recount_lacks` then lists what was not found.

macro(recount_find_package name)
  find_package(${name} ${ARGN})
  if(NOT ${name}_FOUND)
    list(APPEND recount_lacks ${name})
  endif()
endmacro()

# Under a name of its own, since a host may look for the same library.
macro(recount_find_module name module)
  if(PkgConfig_FOUND)
    pkg_check_modules(recount_${name} ${ARGN} IMPORTED_TARGET ${module})
  endif()
  if(NOT recount_${name}_FOUND)
    list(APPEND recount_lacks ${module})
  endif()
endmacro()

macro(recount_find_library_needs)
  recount_find_package(Boost 1.81 ${ARGN})
  recount_find_package(cereal ${ARGN})
  recount_find_package(fmt ${ARGN})
  recount_find_package(PkgConfig ${ARGN})
  recount_find_package(Threads ${ARGN})
  recount_find_module(rocksdb rocksdb>=7.8 ${ARGN})
  recount_find_module(xxhash libxxhash ${ARGN})
  recount_find_module(zstd libzstd ${ARGN})
endmacro()

# recount::postgres is optional, except in the tool.
macro(recount_find_postgres_needs)
  recount_find_module(libpq libpq>=15 ${ARGN})
endmacro()

macro(recount_find_tool_needs)
  recount_find_postgres_needs(${ARGN})
  recount_find_package(simdjson ${ARGN})
  recount_find_package(ZLIB ${ARGN})
  recount_find_module(libarchive libarchive ${ARGN})
  recount_find_module(libyaml yaml-0.1 ${ARGN})
  recount_find_module(re2 re2 ${ARGN})
endmacro()
