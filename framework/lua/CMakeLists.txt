skyloom_layer(lua USES core)
target_link_libraries(skyloom_lua PUBLIC lua)
