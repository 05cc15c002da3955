add_executable(first_machine first_machine.cpp)
target_link_libraries(first_machine PRIVATE recount::engine)

add_executable(files files.cpp)
target_link_libraries(files PRIVATE recount::crossplane)

add_executable(accounts cluster/accounts.cpp)
target_link_libraries(accounts PRIVATE recount::engine recount::postgres)

add_executable(supervisor supervisor.cpp)
target_link_libraries(supervisor PRIVATE recount::runtime recount::workload)

find_package(SQLite3 REQUIRED)
add_executable(mirror mirror.cpp)
target_link_libraries(mirror PRIVATE recount::engine SQLite::SQLite3)
