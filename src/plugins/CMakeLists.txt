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
add_dependencies(sidelight sidelight-onednn)
