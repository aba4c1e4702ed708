find_package(GTest REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/tests/(fuzz|hardware)/[^/]*$")
add_executable(unit-tests ${sources})
sidelight_unite(unit-tests)
target_compile_options(unit-tests PRIVATE -O1)
target_include_directories(unit-tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(unit-tests PRIVATE sidelight GTest::gtest)

# Every test runs on each set of kernels that the processor has.
foreach(kernels avx512 avx2 portable)
  add_test(NAME unit-${kernels} COMMAND unit-tests --gtest_brief=1 ${kernels})
endforeach()

# `./dev fuzz` builds it with libFuzzer; here it is only kept in step.
add_library(fuzz-parsers OBJECT fuzz/parsers.cpp)
target_link_libraries(fuzz-parsers PRIVATE sidelight)

add_subdirectory(hardware)
