# The settings of every target of ours.
function(perceptron_configure target)
  target_compile_features(${target} PUBLIC cxx_std_23)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wno-missing-field-initializers
                                           $<$<BOOL:${PERCEPTRON_WERROR}>:-Werror>)
endfunction()

# perceptron_folder(NAME [LIBRARIES...]) makes the object library perceptron_NAME_objects of src/NAME.
# It is one translation unit, because parsing LibTorch's headers takes longer than all the rest.
function(perceptron_folder name)
  set(target perceptron_${name}_objects)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${name}/*.cpp)
  add_library(${target} OBJECT ${sources})
  perceptron_configure(${target})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_BINARY_DIR}/embedded)
  target_link_libraries(${target} PRIVATE OpenMP::OpenMP_CXX ${ARGN})
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON UNITY_BUILD ON
                                             UNITY_BUILD_BATCH_SIZE 0)
  # Also in a parent project with no build type, where these loops would be thirty times slower.
  target_compile_options(${target} PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O2> -fno-semantic-interposition)
endfunction()

# Makes `#include "NAME.inc"` a string literal with the contents of the file.
function(perceptron_embed path)
  get_filename_component(name ${path} NAME)
  file(READ ${path} contents)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/embedded/${name}.inc
       CONTENT "R\"embedded(@contents@)embedded\"\n" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
endfunction()
