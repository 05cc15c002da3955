recount_library(journal
  FOLDERS base rocksdb .
  PRIVATE fmt::fmt PkgConfig::recount_rocksdb PkgConfig::recount_xxhash PkgConfig::recount_zstd)
