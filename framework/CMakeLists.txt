skyloom_layer(skyloom_core framework/core)
target_link_libraries(skyloom_core PUBLIC allocator fmt::fmt Threads::Threads)

skyloom_layer(skyloom_lua framework/lua)
target_link_libraries(skyloom_lua PUBLIC skyloom_core lua)
