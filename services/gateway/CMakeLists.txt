skyloom_layer(gateway USES db skynet LIBRARIES Boost::json OpenSSL::Crypto)

# The client library is bundled as one browser module, and embedded in the binary.
find_program(ESBUILD esbuild)
if(NOT ESBUILD)
    message(FATAL_ERROR "The client library needs esbuild (Debian's package esbuild)")
endif()
set(client ${PROJECT_SOURCE_DIR}/clients/typescript)
file(GLOB_RECURSE client_sources CONFIGURE_DEPENDS ${client}/src/*.ts)
add_custom_command(
    OUTPUT client_library_text.cpp
    COMMAND ${ESBUILD} src/browser.ts --bundle --format=esm --target=es2022 --log-level=warning
            --outfile=${PROJECT_BINARY_DIR}/skyloom.js
    COMMAND ${CMAKE_COMMAND} -DINPUT=${PROJECT_BINARY_DIR}/skyloom.js -DNAME=skyloom::gateway::client_library_text
            -DHEADER=services/gateway/client_library.h -DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/client_library_text.cpp
            -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    BYPRODUCTS ${PROJECT_BINARY_DIR}/skyloom.js
    DEPENDS ${client_sources} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    WORKING_DIRECTORY ${client}
    VERBATIM)
target_sources(skyloom_gateway PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/client_library_text.cpp)
