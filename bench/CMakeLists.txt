add_executable(rank-curves-bench rank_curves.cpp)
target_link_libraries(rank-curves-bench PRIVATE sidelight)
add_executable(capture-bench capture.cpp)
target_link_libraries(capture-bench PRIVATE sidelight)
