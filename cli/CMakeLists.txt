# The Python module calls the same commands, with the same options.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(sidelight-commands STATIC ${sources})
sidelight_unite(sidelight-commands)
set_target_properties(sidelight-commands PROPERTIES CXX_VISIBILITY_PRESET hidden)
target_include_directories(sidelight-commands INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(sidelight-commands PUBLIC sidelight PRIVATE CLI11::CLI11 indicators::indicators)
target_compile_options(sidelight-commands PRIVATE -O1)

add_executable(sidelight-cli main.cpp)
set_target_properties(sidelight-cli PROPERTIES OUTPUT_NAME sidelight EXPORT_NAME program)
target_link_libraries(sidelight-cli PRIVATE sidelight-commands)
