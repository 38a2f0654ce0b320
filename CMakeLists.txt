cmake_minimum_required(VERSION 3.25)
project(skyloom VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -g1 -DNDEBUG")
if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
endif()

set(SKYLOOM_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")
option(SKYLOOM_TESTS "Build the C++ tests" ON)
option(SKYLOOM_FUZZ "Build the fuzzers, with Clang" OFF)

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers)
if(CMAKE_UNITY_BUILD)
    add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>) # It takes an included source for a header.
endif()
if(SKYLOOM_SANITIZE)
    add_compile_options(-fsanitize=${SKYLOOM_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${SKYLOOM_SANITIZE})
endif()

include(cmake/dependencies.cmake)
include(cmake/layers.cmake)

add_subdirectory(framework)
add_subdirectory(net)
add_subdirectory(services)
add_subdirectory(tools)
add_subdirectory(tools/bench)
add_subdirectory(tests/fuzz)

if(SKYLOOM_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
