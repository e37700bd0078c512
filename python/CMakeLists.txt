# The extension module, and what a wheel holds beside it.
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_library(PERCEPTRON_TORCH_PYTHON torch_python HINTS ${torch_folder}/lib REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS binding/*.cpp)
python_add_library(_native MODULE WITH_SOABI ${sources})
perceptron_configure(_native)
target_include_directories(_native PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_options(_native PRIVATE -O1) # It only passes calls on.
target_link_libraries(_native PRIVATE perceptron ${PERCEPTRON_TORCH_PYTHON})
set_target_properties(_native PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 CXX_VISIBILITY_PRESET hidden)

set(package torch_perceptron)
set_target_properties(_native PROPERTIES INSTALL_RPATH $ORIGIN/lib)
set_target_properties(perceptron perceptron_nn PROPERTIES INSTALL_RPATH $ORIGIN)
set_target_properties(_native perceptron perceptron_nn PROPERTIES INSTALL_REMOVE_ENVIRONMENT_RPATH ON)
install(TARGETS _native LIBRARY DESTINATION ${package})
install(TARGETS perceptron perceptron_nn LIBRARY DESTINATION ${package}/lib)

file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/_built.py "TORCH = \"${torch_version}\"\n")
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/_built.py DESTINATION ${package})

# Every library that ours need, but for torch's own and the system's. Each goes under the name that
# the loader asks for, since a wheel can hold no links.
list(TRANSFORM CMAKE_PREFIX_PATH APPEND /lib OUTPUT_VARIABLE folders)
set_target_properties(_native perceptron perceptron_nn PROPERTIES BUILD_RPATH "${folders}") # before the system's
install(CODE "set(ours $<TARGET_FILE:perceptron> $<TARGET_FILE:perceptron_nn>)\nset(to ${package}/lib)")
install(CODE [[
  file(GET_RUNTIME_DEPENDENCIES LIBRARIES ${ours} RESOLVED_DEPENDENCIES_VAR needed
       CONFLICTING_DEPENDENCIES_PREFIX twice
       PRE_EXCLUDE_REGEXES "^lib(perceptron|torch|c10|g?omp|cud|nv)" "^ld-"
                           "^lib(c|m|dl|rt|pthread|resolv|gcc_s|stdc\\+\\+)\\.so")
  foreach(name ${twice_FILENAMES})
    list(GET twice_${name} 0 first)
    list(APPEND needed ${first})
  endforeach()
  foreach(library ${needed})
    get_filename_component(name ${library} NAME)
    file(COPY_FILE ${library} ${CMAKE_INSTALL_PREFIX}/${to}/${name})
  endforeach()
]])

find_file(PERCEPTRON_FONT DejaVuSans.ttf PATH_SUFFIXES fonts share/fonts/truetype/dejavu REQUIRED)
file(REAL_PATH ${PERCEPTRON_FONT} font)
install(FILES ${font} DESTINATION ${package}/fonts)
