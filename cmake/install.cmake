set(plugins sidelight-onednn sidelight-onnx)
if(TARGET sidelight-torch)
  list(APPEND plugins sidelight-torch)
endif()

if(SKBUILD)
  install(TARGETS sidelight-python DESTINATION sidelight)
  install(TARGETS sidelight-cli DESTINATION sidelight/bin)
  install(TARGETS sidelight sidelight-onednn sidelight-onnx DESTINATION sidelight/lib)
  cmake_path(GET MATIO_LIBRARY PARENT_PATH libraries)
  install(CODE "execute_process(
    COMMAND \"${Python_EXECUTABLE}\" \"${CMAKE_CURRENT_LIST_DIR}/bundle.py\" \"\${CMAKE_INSTALL_PREFIX}/sidelight\" \"${libraries}\"
    COMMAND_ERROR_IS_FATAL ANY)")
  return()
endif()

include(CMakePackageConfigHelpers)
set_target_properties(sidelight sidelight-cli ${plugins} PROPERTIES INSTALL_RPATH "$ORIGIN/../lib" INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS sidelight sidelight-cli EXPORT sidelight LIBRARY DESTINATION lib INCLUDES DESTINATION include)
install(TARGETS ${plugins} DESTINATION lib)
install(DIRECTORY src/sidelight DESTINATION include FILES_MATCHING PATTERN *.hpp PATTERN page EXCLUDE)
install(EXPORT sidelight NAMESPACE sidelight:: FILE sidelight-targets.cmake DESTINATION lib/cmake/sidelight)
write_basic_package_version_file(sidelight-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/sidelight-config.cmake ${PROJECT_BINARY_DIR}/sidelight-config-version.cmake DESTINATION lib/cmake/sidelight)
