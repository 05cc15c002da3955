recount_library(journal
  FOLDERS base rocksdb . shared
  PRIVATE fmt::fmt PkgConfig::recount_rocksdb PkgConfig::recount_xxhash PkgConfig::recount_zstd)

if(recount_libpq_FOUND)
  add_subdirectory(postgres)
endif()
