skyloom_layer(native USES skynet)

# Only the modules that a game loads call the C API. So one name from each of its files keeps that file in the program.
foreach(name skynet_send skynet_command skynet_context_handle skynet_socket_listen skynet_strdup lua_clonetable)
    target_link_options(skyloom_native INTERFACE "LINKER:--require-defined=${name}")
endforeach()
foreach(pattern skynet_* socket_info_release mallctl_* malloc_used_memory malloc_memory_block malloc_current_memory
        memory_info_dump dump_c_mem dump_mem_lua lua_clonetable lua_share* luaL_loadfilex_)
    target_link_options(skyloom_native INTERFACE "LINKER:--export-dynamic-symbol=${pattern}")
endforeach()
