skyloom_layer(skyloom_services services)
target_link_libraries(skyloom_services PUBLIC skyloom_net PRIVATE Boost::json OpenSSL::Crypto SQLite::SQLite3)

# The client library becomes one browser module, and that a string in the binary.
find_program(ESBUILD esbuild)
if(NOT ESBUILD)
    message(FATAL_ERROR "The client library needs esbuild (Debian's package esbuild)")
endif()
file(GLOB_RECURSE client_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/client/src/*.ts)
add_custom_command(
    OUTPUT client_library_text.cpp
    COMMAND ${ESBUILD} src/browser.ts --bundle --format=esm --target=es2022 --log-level=warning
            --outfile=${PROJECT_BINARY_DIR}/skyloom.js
    COMMAND ${CMAKE_COMMAND} -DINPUT=${PROJECT_BINARY_DIR}/skyloom.js -DNAME=skyloom::gateway::client_library_text
            -DHEADER=services/gateway/client_library.h -DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/client_library_text.cpp
            -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    BYPRODUCTS ${PROJECT_BINARY_DIR}/skyloom.js
    DEPENDS ${client_sources} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/client
    VERBATIM)
target_sources(skyloom_services PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/client_library_text.cpp)

if(SKYLOOM_POSTGRESQL)
    target_link_libraries(skyloom_services PRIVATE PostgreSQL::PostgreSQL)
    set_source_files_properties(db/location.cpp db/commands/backup.cpp PROPERTIES COMPILE_DEFINITIONS SKYLOOM_POSTGRESQL)
else()
    file(GLOB postgres_sources db/postgres/*.cpp)
    list(FILTER postgres_sources EXCLUDE REGEX "/sql.cpp$") # the one that needs no libpq
    set_source_files_properties(${postgres_sources} PROPERTIES HEADER_FILE_ONLY ON)
endif()

include(${PROJECT_SOURCE_DIR}/cmake/drivers.cmake)
skyloom_driver(skyloom_services mysql libmariadb)
skyloom_driver(skyloom_services redis hiredis)

if(SKYLOOM_NATS)
    target_include_directories(skyloom_services SYSTEM PRIVATE ${NATS_INCLUDE_DIR})
    target_link_libraries(skyloom_services PRIVATE ${NATS_LIBRARY})
    set_source_files_properties(cluster/cluster.cpp PROPERTIES COMPILE_DEFINITIONS SKYLOOM_NATS)
else()
    set_source_files_properties(cluster/nats_link.cpp PROPERTIES HEADER_FILE_ONLY ON)
endif()
