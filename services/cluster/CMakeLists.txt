skyloom_layer(cluster USES rooms reload)

if(SKYLOOM_NATS)
    target_include_directories(skyloom_cluster SYSTEM PRIVATE ${NATS_INCLUDE_DIR})
    target_link_libraries(skyloom_cluster PRIVATE ${NATS_LIBRARY})
    set_source_files_properties(cluster.cpp PROPERTIES COMPILE_DEFINITIONS SKYLOOM_NATS)
else()
    set_source_files_properties(nats_transport.cpp PROPERTIES HEADER_FILE_ONLY ON)
endif()
