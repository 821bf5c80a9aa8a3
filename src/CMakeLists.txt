find_package(Boost 1.74 CONFIG REQUIRED)
find_package(CLI11 2.1 REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(tomlplusplus 3.3 REQUIRED)
find_package(Threads REQUIRED)

# Only the headers of toml++ and CLI11 are used, so that the program needs no library of theirs.
add_library(safe_nvcc_support STATIC)
safe_nvcc_add_folders(safe_nvcc_support support)
target_include_directories(safe_nvcc_support PUBLIC "${PROJECT_SOURCE_DIR}/include")
target_include_directories(safe_nvcc_support SYSTEM PRIVATE
  $<TARGET_PROPERTY:tomlplusplus::tomlplusplus,INTERFACE_INCLUDE_DIRECTORIES>)

add_executable(safe_nvcc_pack pack/main.cpp)
target_link_libraries(safe_nvcc_pack PRIVATE safe_nvcc_support)

file(GLOB_RECURSE embedded CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}"
  "${PROJECT_SOURCE_DIR}/rules/*.toml"
  "${PROJECT_SOURCE_DIR}/kernels/*"
  "${PROJECT_SOURCE_DIR}/docs/findings/*.md")
list(TRANSFORM embedded PREPEND "${PROJECT_SOURCE_DIR}/" OUTPUT_VARIABLE embedded_paths)
add_custom_command(OUTPUT packed.cpp
  COMMAND safe_nvcc_pack "${CMAKE_CURRENT_BINARY_DIR}/packed.cpp" ${embedded}
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  DEPENDS safe_nvcc_pack ${embedded_paths}
  COMMENT "Packing rules, kernels and pages"
  VERBATIM)
set_source_files_properties(packed.cpp PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings)

add_library(safe_nvcc_core STATIC packed.cpp)
safe_nvcc_add_folders(safe_nvcc_core cuda rules cmdline source binary checks os probe smoke report app)
target_compile_definitions(safe_nvcc_core PRIVATE SAFE_NVCC_VERSION="${PROJECT_VERSION}")
target_include_directories(safe_nvcc_core SYSTEM PRIVATE
  $<TARGET_PROPERTY:CLI11::CLI11,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(safe_nvcc_core
  PUBLIC safe_nvcc_support nlohmann_json::nlohmann_json
  PRIVATE Boost::headers Threads::Threads ${CMAKE_DL_LIBS})
include("${PROJECT_SOURCE_DIR}/cmake/compression.cmake")

add_executable(safe-nvcc main.cpp)
target_link_libraries(safe-nvcc PRIVATE safe_nvcc_core)
target_link_options(safe-nvcc PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections LINKER:--as-needed)
set_target_properties(safe-nvcc PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
