skyloom_layer(skyloom_net net)
target_link_libraries(skyloom_net PUBLIC skyloom_lua PRIVATE Boost::headers OpenSSL::SSL)
