add_executable(skyloom_load load.cpp)
set_target_properties(skyloom_load PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
