cmake_minimum_required(VERSION 3.20)
project(safe-nvcc VERSION 0.1.0 LANGUAGES CXX
  DESCRIPTION "A drop-in nvcc that repairs or explains builds that would not run")

option(SAFE_NVCC_WERROR "Treat compiler warnings as errors" OFF)
option(SAFE_NVCC_UNITY "Compile each folder as one unit: much quicker from clean, slower after an edit" ON)
option(BUILD_TESTING "Build the tests, if Catch2 is there" ON)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -ffunction-sections -fdata-sections
  $<$<BOOL:${SAFE_NVCC_WERROR}>:-Werror>)

include(cmake/helpers.cmake)
add_subdirectory(src)
add_subdirectory(packaging)
add_subdirectory(bench)
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
