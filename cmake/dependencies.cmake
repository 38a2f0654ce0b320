find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(CLI11 REQUIRED)
find_package(Boost 1.81 REQUIRED COMPONENTS json url)
find_package(OpenSSL 3 REQUIRED)
find_package(SQLite3 REQUIRED)

find_package(PostgreSQL 14 QUIET)
option(SKYLOOM_POSTGRESQL "Support postgresql:// databases, with libpq" ${PostgreSQL_FOUND})
if(SKYLOOM_POSTGRESQL)
    find_package(PostgreSQL 14 REQUIRED)
endif()

find_library(NATS_LIBRARY nats)
find_path(NATS_INCLUDE_DIR nats/nats.h)
include(CMakeDependentOption)
cmake_dependent_option(SKYLOOM_NATS "Support clusters, with the NATS C client" ON "NATS_LIBRARY;NATS_INCLUDE_DIR" OFF)

# Lua built as C, where a yield is a longjmp; built as C++, each yield throws, and calls are ten times slower.
# The archive is a fifth faster than the shared library. It is linked whole, for the C modules that games load.
find_path(LUA_INCLUDE_DIR lua.hpp PATH_SUFFIXES lua5.4 REQUIRED)
find_library(LUA_LIBRARY NAMES liblua5.4.a lua5.4 REQUIRED)
add_library(lua INTERFACE)
target_include_directories(lua SYSTEM INTERFACE ${LUA_INCLUDE_DIR})
target_link_libraries(lua INTERFACE "$<LINK_LIBRARY:WHOLE_ARCHIVE,${LUA_LIBRARY}>" ${CMAKE_DL_LIBS} m)
target_link_options(lua INTERFACE "LINKER:--export-dynamic-symbol=lua*")
if(SKYLOOM_SANITIZE MATCHES thread)
    add_library(visible_longjmp STATIC cmake/visible_longjmp.cpp)
    target_link_libraries(lua INTERFACE visible_longjmp)
endif()

# Linking mimalloc replaces malloc and operator new for the whole process. Sanitizers bring their own.
add_library(allocator INTERFACE)
if(NOT SKYLOOM_SANITIZE)
    find_package(mimalloc REQUIRED)
    target_link_libraries(allocator INTERFACE mimalloc)
    target_compile_definitions(allocator INTERFACE SKYLOOM_MIMALLOC)
endif()
