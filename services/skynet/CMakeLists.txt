skyloom_layer(skynet USES kit net LIBRARIES Boost::json OpenSSL::Crypto)

include(${PROJECT_SOURCE_DIR}/cmake/drivers.cmake)
skyloom_driver(skyloom_skynet mysql libmariadb)
skyloom_driver(skyloom_skynet redis hiredis)
