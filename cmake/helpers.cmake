# Adds the .cpp files in each of the given folders to a target. A folder is one unit of a unity build.
function(safe_nvcc_add_folders target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${SAFE_NVCC_UNITY} UNITY_BUILD_MODE GROUP)
  foreach(folder IN LISTS ARGN)
    file(GLOB sources CONFIGURE_DEPENDS "${folder}/*.cpp")
    target_sources(${target} PRIVATE ${sources})
    set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${folder})
  endforeach()
endfunction()
