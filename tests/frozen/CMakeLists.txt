# It sees only what a host does.
add_executable(frozen_host built_in_kinds.cpp host.cpp journals.cpp machines.cpp names.cpp)
target_link_libraries(frozen_host PRIVATE recount::cli recount::runtime recount::control_plane
  recount::crossplane recount::generic recount::provisioning recount::release recount::workload GTest::gmock)
target_compile_options(frozen_host PRIVATE $<$<CONFIG:Release>:-O0>)
target_precompile_headers(frozen_host PRIVATE <gmock/gmock.h>)
add_test(NAME Frozen.host COMMAND frozen_host)
