skyloom_layer(db USES kit net LIBRARIES Boost::json SQLite::SQLite3)

if(SKYLOOM_POSTGRESQL)
    target_link_libraries(skyloom_db PRIVATE PostgreSQL::PostgreSQL)
    set_source_files_properties(location.cpp commands/backup.cpp PROPERTIES COMPILE_DEFINITIONS SKYLOOM_POSTGRESQL)
else()
    file(GLOB postgres_sources postgres/*.cpp)
    list(FILTER postgres_sources EXCLUDE REGEX "/sql.cpp$") # the one that needs no libpq
    set_source_files_properties(${postgres_sources} PROPERTIES HEADER_FILE_ONLY ON)
endif()
