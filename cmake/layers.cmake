# Lets `target` include `path`, a file or all of a folder. Its include path holds a link to that and nothing else.
function(skyloom_include target path)
    set(root ${PROJECT_BINARY_DIR}/layers/${target})
    cmake_path(GET path PARENT_PATH parent)
    file(MAKE_DIRECTORY ${root}/${parent})
    file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${path} ${root}/${path} SYMBOLIC)
    target_include_directories(${target} PUBLIC ${root})
endfunction()

# With CMAKE_UNITY_BUILD, the files of each folder are compiled as one, which reads the system's headers only once.
function(skyloom_group_by_folder target)
    set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
    foreach(source ${ARGN})
        cmake_path(GET source PARENT_PATH folder)
        cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
        string(MAKE_C_IDENTIFIER ${folder} group)
        set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endforeach()
endfunction()

# Makes the target skyloom_NAME of the current folder. Its C++ can include only its own headers and those of the layers
# that it USES, directly or not. tests/test_layers.py reads these calls and holds its Lua to the same rule, except that
# Lua may also require the public modules of the layers after PUBLIC_API_OF. LIBRARIES are third-party ones.
function(skyloom_layer name)
    cmake_parse_arguments(PARSE_ARGV 1 given "" "" "USES;PUBLIC_API_OF;LIBRARIES")
    list(TRANSFORM given_USES PREPEND skyloom_)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
    list(REMOVE_ITEM sources ${hook_sources}) # Those are a part of the target `lua`.
    if(NOT sources)
        add_library(skyloom_${name} INTERFACE)
        target_link_libraries(skyloom_${name} INTERFACE ${given_USES})
        return()
    endif()
    add_library(skyloom_${name} STATIC ${sources})
    cmake_path(RELATIVE_PATH CMAKE_CURRENT_SOURCE_DIR BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE folder)
    skyloom_include(skyloom_${name} ${folder})
    skyloom_group_by_folder(skyloom_${name} ${sources})
    target_link_libraries(skyloom_${name} PUBLIC ${given_USES} PRIVATE ${given_LIBRARIES})
endfunction()
