# A project of its own, since it needs clang and only the parsers.
cmake_minimum_required(VERSION 3.25)
project(sidelight-fuzz LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
foreach(package Eigen3 HighFive OpenMP fmt hwy libzip nlohmann_json)
  find_package(${package} REQUIRED)
endforeach()
find_library(MATIO_LIBRARY matio REQUIRED)

set(library ${PROJECT_SOURCE_DIR}/../../src/sidelight)
file(GLOB sources CONFIGURE_DEPENDS ${library}/traces/formats/*.cpp ${library}/leakage/formula*.cpp)
list(FILTER sources EXCLUDE REGEX "/(ets_.*|reading_stream|writers)\\.cpp$")
foreach(name core/input_file core/lines core/parallel core/scratch_file core/text_file numeric/conversion traces/categories
    traces/derived_tables traces/flat_file traces/set_joiner traces/side_files traces/table traces/trace_file traces/trace_set
    traces/transforms/transform_text)
  list(APPEND sources ${library}/${name}.cpp)
endforeach()

add_executable(parsers parsers.cpp ${sources})
target_include_directories(parsers PRIVATE ${library}/..)
target_compile_definitions(parsers PRIVATE _GLIBCXX_ASSERTIONS)
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_compile_options(parsers PRIVATE -O1 -gline-tables-only ${sanitizers})
target_link_options(parsers PRIVATE ${sanitizers})
target_link_libraries(parsers PRIVATE
  Eigen3::Eigen HighFive::HighFive OpenMP::OpenMP_CXX fmt::fmt hwy::hwy libzip::zip nlohmann_json::nlohmann_json ${MATIO_LIBRARY})
