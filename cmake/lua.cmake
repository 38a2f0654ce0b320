# The target `lua`: our patched Lua, with the C++ that its hooks call. Lua is built as C, where a yield is a longjmp;
# built as C++, each yield throws, and calls are ten times slower. All of it is linked, for the C modules that games load.
include(${CMAKE_CURRENT_LIST_DIR}/lua_source.cmake)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${lua_patches} framework/lua/vm/patches)
file(GLOB lua_sources ${LUA_SOURCE_DIR}/*.c)
list(FILTER lua_sources EXCLUDE REGEX "/luac?\\.c$")

configure_file(framework/lua/vm/lua_config.h.in ${LUA_SOURCE_DIR}/lua_config.h @ONLY)
add_library(lua_headers INTERFACE)
target_include_directories(lua_headers SYSTEM INTERFACE ${LUA_SOURCE_DIR})
target_compile_definitions(lua_headers INTERFACE LUA_USE_LINUX LUA_COMPAT_5_3 LUA_USER_H="lua_config.h")
if(SKYLOOM_SANITIZE MATCHES address)
    target_compile_definitions(lua_headers INTERFACE LUAI_ASSERT)
elseif(SKYLOOM_SANITIZE MATCHES thread)
    # ThreadSanitizer follows only this name of the function. With the other, its copy of the stack grows at each yield.
    target_compile_definitions(lua_headers INTERFACE $<$<COMPILE_LANGUAGE:C>:_longjmp=longjmp>)
endif()

file(GLOB hook_sources CONFIGURE_DEPENDS framework/lua/vm/internals/*.cpp)
add_library(lua_internals OBJECT ${hook_sources})
skyloom_include(lua_internals framework/lua/vm/internals)
skyloom_include(lua_internals framework/core/text/error.h)
skyloom_include(lua_internals framework/core/memory/prefetch.h)
set_target_properties(lua_internals PROPERTIES UNITY_BUILD OFF) # Lua's macros must come after other headers.
target_link_libraries(lua_internals PUBLIC lua_headers fmt::fmt ${CMAKE_DL_LIBS} m)

function(skyloom_compile_lua target)
    add_library(${target} OBJECT ${lua_sources})
    set_target_properties(${target} PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF COMPILE_OPTIONS "${ARGN}")
    target_link_libraries(${target} PRIVATE lua_headers)
endfunction()

if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_BUILD_TYPE STREQUAL Release AND NOT SKYLOOM_SANITIZE)
    # Lua is compiled twice: to count what the training program does, and then for those counts. Without the first two
    # options GCC merges the jumps that end the interpreter's instructions, which the CPU then predicts worse.
    set(profile ${PROJECT_BINARY_DIR}/lua/profile)
    set(lua_options -fno-crossjumping -fno-gcse -fno-plt -fno-math-errno -dumpdir ${profile}/)
    add_subdirectory(tools/training)
    add_custom_command(OUTPUT ${profile}/done COMMENT "Profiling Lua" DEPENDS lua_training tools/training/guild_wars.lua
                       COMMAND ${CMAKE_COMMAND} -E rm -rf ${profile}
                       COMMAND lua_training ${PROJECT_SOURCE_DIR}/tools/training/guild_wars.lua
                       COMMAND ${CMAKE_COMMAND} -E touch ${profile}/done)
    set_source_files_properties(${lua_sources} PROPERTIES OBJECT_DEPENDS ${profile}/done)
    skyloom_compile_lua(lua_trained ${lua_options} -flto -fprofile-use -fprofile-partial-training)

    # The link-time optimizer runs once, here, and not for each program that links Lua. Without the parameter, GCC
    # optimizes for size all but the code that the training spent 99% of its counts in.
    set(lua_objects ${PROJECT_BINARY_DIR}/lua/lua.o)
    add_custom_command(OUTPUT ${lua_objects} COMMENT "Optimizing Lua" COMMAND_EXPAND_LISTS
                       DEPENDS lua_trained $<TARGET_OBJECTS:lua_trained>
                       COMMAND ${CMAKE_C_COMPILER} -O2 -g1 -r -flto --param=hot-bb-count-ws-permille=1000
                               -flto-partition=one -flinker-output=nolto-rel -fPIE $<TARGET_OBJECTS:lua_trained>
                               -o ${lua_objects})
else()
    skyloom_compile_lua(lua_plain -O1)
    set(lua_objects $<TARGET_OBJECTS:lua_plain>)
endif()

add_library(lua_archive STATIC ${lua_objects} $<TARGET_OBJECTS:lua_internals>)
set_target_properties(lua_archive PROPERTIES LINKER_LANGUAGE CXX)
add_library(lua INTERFACE)
target_link_libraries(lua INTERFACE "$<LINK_LIBRARY:WHOLE_ARCHIVE,lua_archive>" lua_internals)
target_link_options(lua INTERFACE "LINKER:--export-dynamic-symbol=lua*")

# The command `lua` on this VM, for Lua's own test suite.
add_executable(lua_command EXCLUDE_FROM_ALL ${LUA_SOURCE_DIR}/lua.c)
target_link_libraries(lua_command PRIVATE lua)
set_target_properties(lua_command PROPERTIES RUNTIME_OUTPUT_DIRECTORY lua OUTPUT_NAME lua EXPORT_COMPILE_COMMANDS OFF)

# Lua's licence asks that each copy carry the notice with which lua.h ends.
file(READ ${LUA_SOURCE_DIR}/lua.h header)
string(REGEX MATCH "\\* Copyright \\(C\\).* THE SOFTWARE\\.\n" notice "${header}")
string(REGEX REPLACE "\\* ?" "" notice "${notice}")
file(CONFIGURE OUTPUT lua/copyright.lua5.4 CONTENT "Skyloom contains Lua ${lua_release}, with changes.\n\n${notice}")
