# Lets `target` include "folder/x.h". Its include path holds a link to that folder and nothing else.
function(skyloom_include_folder target folder)
    set(root ${PROJECT_BINARY_DIR}/include/${target})
    cmake_path(GET folder PARENT_PATH parent)
    file(MAKE_DIRECTORY ${root}/${parent})
    file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${root}/${folder} SYMBOLIC)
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

# Makes a library of the C++ files under `folder`, which can include only itself and the layers that it links to.
function(skyloom_layer target folder)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.cpp)
    add_library(${target} STATIC ${sources})
    skyloom_include_folder(${target} ${folder})
    skyloom_group_by_folder(${target} ${sources})
endfunction()
