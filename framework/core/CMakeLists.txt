skyloom_layer(core)
target_link_libraries(skyloom_core PUBLIC allocator fmt::fmt Threads::Threads)
