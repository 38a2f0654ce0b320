cmake_minimum_required(VERSION 3.25)
project(primes LANGUAGES CXX)

find_package(skyloom 0.1 REQUIRED)

add_library(primes MODULE primes.cpp)
target_link_libraries(primes PRIVATE skyloom::service)
# A game finds its C++ services as cservice/NAME.so, beside its config.
set_target_properties(primes PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_SOURCE_DIR}/cservice)
