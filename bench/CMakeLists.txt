add_executable(rank-curves-bench rank_curves.cpp)
target_link_libraries(rank-curves-bench PRIVATE sidelight)
