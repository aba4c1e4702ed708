file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(sidelight SHARED ${sources})
sidelight_unite(sidelight)
target_include_directories(sidelight PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>)
target_compile_features(sidelight PUBLIC cxx_std_20)
target_include_directories(sidelight SYSTEM PRIVATE ${BOOST_INCLUDE_DIR} ${MATIO_INCLUDE_DIR})
target_link_libraries(sidelight
  PUBLIC Eigen3::Eigen fmt::fmt hwy::hwy nlohmann_json::nlohmann_json
  PRIVATE HighFive::HighFive OpenMP::OpenMP_CXX ${MATIO_LIBRARY} ZLIB::ZLIB libzip::zip pantor::inja
    tomlplusplus::tomlplusplus ${CMAKE_DL_LIBS})
target_compile_options(sidelight PRIVATE -fno-math-errno -fno-semantic-interposition $<$<CXX_COMPILER_ID:GNU>:-fcx-limited-range>)
# Its calls to itself are direct, and need no lookup as it loads.
target_link_options(sidelight PRIVATE LINKER:-Bsymbolic-functions)
target_compile_definitions(sidelight
  PUBLIC SIDELIGHT_VERSION="${PROJECT_VERSION}"
  # A caller that is compiled for wider vectors must allocate matrices as the library does.
  PUBLIC EIGEN_MAX_ALIGN_BYTES=64
  # Threads are passed in, and Eigen would start its own.
  PRIVATE EIGEN_DONT_PARALLELIZE
  # Kernels are built for AVX-512, AVX2 and the processor's baseline; the others would add only compile time.
  PRIVATE "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX3_DL|HWY_AVX3_ZEN4|HWY_AVX3_SPR|HWY_AVX10_2|HWY_ALL_SVE)")

# These wait on other code, and compile far quicker so.
foreach(folder model_exchange report study study_guard)
  set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/sidelight.dir/Unity/unity_UnifiedSource_${folder}_cxx.cxx
    PROPERTIES COMPILE_OPTIONS -O1)
endforeach()

# The report carries plotly.js inside it, so that it opens anywhere.
execute_process(
  COMMAND ${Python_EXECUTABLE} -c "import importlib.util; print(importlib.util.find_spec('plotly').submodule_search_locations[0])"
  OUTPUT_VARIABLE plotly_package OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
file(GLOB page_files CONFIGURE_DEPENDS report/page/*)
set_source_files_properties(report/assets.cpp PROPERTIES
  COMPILE_OPTIONS "-Wa,-I${CMAKE_CURRENT_SOURCE_DIR}/report/page;-Wa,-I${plotly_package}/package_data"
  OBJECT_DEPENDS "${page_files}")
