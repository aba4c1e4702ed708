# A plug-in takes only headers from the library.
function(sidelight_plugin name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_library(sidelight-${name} MODULE ${sources})
  sidelight_unite(sidelight-${name})
  set_target_properties(sidelight-${name} PROPERTIES CXX_VISIBILITY_PRESET hidden)
  target_include_directories(sidelight-${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_compile_definitions(sidelight-${name} PRIVATE SIDELIGHT_VERSION="${PROJECT_VERSION}")
  target_link_libraries(sidelight-${name} PRIVATE ${ARGN})
  target_link_options(sidelight-${name} PRIVATE LINKER:--no-undefined)
endfunction()

sidelight_plugin(onednn DNNL::dnnl)
sidelight_plugin(onnx ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf)
# Protobuf names most of Abseil, and each library takes time to load.
target_link_options(sidelight-onnx PRIVATE LINKER:--as-needed)
target_compile_options(sidelight-onnx PRIVATE -O1)
add_dependencies(sidelight sidelight-onednn sidelight-onnx)

# Torch's own CMake package would want nvcc, and no kernel is compiled here.
if(SIDELIGHT_TORCH)
  sidelight_plugin(torch ${SIDELIGHT_TORCH}/lib/libtorch_cpu.so ${SIDELIGHT_TORCH}/lib/libc10.so)
  target_include_directories(sidelight-torch SYSTEM PRIVATE
    ${SIDELIGHT_TORCH}/include $<TARGET_PROPERTY:hwy::hwy,INTERFACE_INCLUDE_DIRECTORIES>)
  target_compile_options(sidelight-torch PRIVATE -O1)
  target_link_options(sidelight-torch PRIVATE LINKER:--allow-shlib-undefined)
  if(EXISTS ${SIDELIGHT_TORCH}/lib/libtorch_cuda.so)
    file(GLOB beside_torch ${SIDELIGHT_TORCH}/../nvidia/*)
    find_path(CUDA_HEADERS crt/host_defines.h HINTS ${beside_torch} ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES include)
    if(NOT CUDA_HEADERS)
      message(FATAL_ERROR "CUDA's headers were not found; `pip install nvidia-cuda-crt` beside PyTorch, or set CUDA_HOME.")
    endif()
    target_include_directories(sidelight-torch SYSTEM PRIVATE ${CUDA_HEADERS})
    target_compile_definitions(sidelight-torch PRIVATE SIDELIGHT_CUDA)
    target_link_libraries(sidelight-torch PRIVATE
      ${SIDELIGHT_TORCH}/lib/libtorch_cuda.so ${SIDELIGHT_TORCH}/lib/libc10_cuda.so)
  endif()
endif()
