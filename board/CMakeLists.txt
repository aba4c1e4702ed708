# For a board, `./dev board` builds this without CMake, whose project needs libraries that a board lacks.
add_executable(sidelight-capture capture.cpp)
target_link_libraries(sidelight-capture PRIVATE sidelight)
