foreach(package GTest rapidcheck FastFloat fmt nlohmann_json simdutf ZLIB)
  find_package(${package} REQUIRED)
endforeach()

# One program, and one translation unit, for each folder of tests.
function(perceptron_tests name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_executable(test_${name} ${sources})
  perceptron_configure(test_${name})
  set_target_properties(test_${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_include_directories(test_${name} PRIVATE . ${PROJECT_SOURCE_DIR}/src)
  target_compile_definitions(test_${name} PRIVATE PERCEPTRON_ROOT="${PROJECT_SOURCE_DIR}")
  target_compile_options(test_${name} PRIVATE -O0)
  target_link_libraries(test_${name} PRIVATE GTest::gmock_main rapidcheck fmt::fmt ${ARGN})
  add_test(NAME ${name} COMMAND test_${name} --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1")
endfunction()

perceptron_tests(nn perceptron::nn hwy::hwy)
perceptron_tests(study perceptron::perceptron)

# The readers are compiled again, under the sanitizers.
perceptron_tests(formats $<TARGET_PROPERTY:perceptron_formats_objects,LINK_LIBRARIES>)
file(GLOB reader_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/formats/*.cpp)
target_sources(test_formats PRIVATE ${reader_sources})
set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
target_compile_options(test_formats PRIVATE ${sanitizers})
target_compile_definitions(test_formats PRIVATE _GLIBCXX_ASSERTIONS)
target_link_options(test_formats PRIVATE ${sanitizers})
