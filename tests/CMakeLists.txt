find_package(GTest REQUIRED)
include(GoogleTest)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(skyloom_tests ${sources})
skyloom_group_by_folder(skyloom_tests ${sources})
target_link_libraries(skyloom_tests PRIVATE skyloom_services GTest::gmock GTest::gtest_main)

# Only tests/ is added to the path: the layers' headers must keep the one path by which their sources know them.
skyloom_include(skyloom_tests tests)
target_compile_definitions(skyloom_tests PRIVATE SKYLOOM_HOME="${PROJECT_SOURCE_DIR}")
target_compile_options(skyloom_tests PRIVATE -O0)

gtest_discover_tests(skyloom_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
