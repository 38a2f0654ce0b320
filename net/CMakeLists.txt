skyloom_layer(net USES core LIBRARIES Boost::url OpenSSL::SSL)

# Asio's headers hold fences, which ThreadSanitizer does not model and GCC warns of.
if(SKYLOOM_SANITIZE MATCHES thread)
    target_compile_options(skyloom_net PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-tsan>)
endif()
