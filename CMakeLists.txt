cmake_minimum_required(VERSION 4.4)
project(
  perceptron
  VERSION 0.1.0
  DESCRIPTION "The perceptron as a LibTorch module, beside logistic regression and the SVM"
  LANGUAGES CXX)

option(PERCEPTRON_LAYERS_ONLY "Build only perceptron::nn, which needs LibTorch and Highway" OFF)
option(PERCEPTRON_PROGRAMS "Build the command line and the examples" ${PROJECT_IS_TOP_LEVEL})
option(PERCEPTRON_TESTS "Build the tests and benchmarks" OFF)
option(PERCEPTRON_WERROR "Treat warnings as errors" OFF)

include(GNUInstallDirs)
if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR})
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

include(cmake/targets.cmake)

if(SKBUILD) # A wheel is built against the LibTorch that Python's torch uses.
  find_package(Python REQUIRED COMPONENTS Interpreter)
  execute_process(
    COMMAND ${Python_EXECUTABLE} -c
            "import sys, torch; print(torch.utils.cmake_prefix_path, sys.prefix, torch.__path__[0], torch.__version__, sep=';', end='')"
    OUTPUT_VARIABLE answers COMMAND_ERROR_IS_FATAL ANY)
  list(POP_BACK answers torch_version torch_folder)
  list(PREPEND CMAKE_PREFIX_PATH ${answers})
endif()
if(NOT TARGET torch)
  find_package(Torch REQUIRED)
endif()
find_package(hwy REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)

add_subdirectory(src)
if(PERCEPTRON_PROGRAMS AND NOT PERCEPTRON_LAYERS_ONLY)
  add_subdirectory(examples)
endif()
if(PERCEPTRON_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
if(SKBUILD)
  add_subdirectory(python)
elseif(PROJECT_IS_TOP_LEVEL)
  include(cmake/install.cmake)
endif()
