file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(sidelight-cli ${sources})
set_target_properties(sidelight-cli PROPERTIES OUTPUT_NAME sidelight)
target_link_libraries(sidelight-cli PRIVATE sidelight CLI11::CLI11 indicators::indicators)
