skyloom_compile_lua(lua_counting ${lua_options} -fprofile-generate)
add_executable(lua_training main.cpp)
target_link_libraries(lua_training PRIVATE lua_counting lua_internals)
target_link_options(lua_training PRIVATE -fprofile-generate)
