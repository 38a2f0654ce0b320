skyloom_layer(skyloom_services services)
target_link_libraries(skyloom_services PUBLIC skyloom_net PRIVATE Boost::json OpenSSL::Crypto SQLite::SQLite3)
