find_package(nlohmann_json REQUIRED)
add_executable(bench_native native.cpp)
perceptron_configure(bench_native)
target_link_libraries(bench_native PRIVATE perceptron::perceptron nlohmann_json::nlohmann_json)
