# Compiles each folder's files a few at a time, since most of a file's compile and lint time goes on its headers.
# Files of one folder must therefore not give one name to two private things.
function(sidelight_unite target)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    # Highway's dispatch has a kernel file include itself.
    file(STRINGS ${source} is_kernel REGEX "define HWY_TARGET_INCLUDE" LIMIT_COUNT 1)
    if(is_kernel)
      set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
      continue()
    endif()
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder)
    string(MAKE_C_IDENTIFIER "${folder}" folder)
    # Clang's analyzer follows includes only from a file with this in its name.
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP UnifiedSource_${folder})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP
    UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
endfunction()
