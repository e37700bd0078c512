perceptron_folder(simd hwy::hwy)
# Highway includes each of these files once per instruction set. The sets left out would add
# compile time and run the same code as their neighbours. The bits below HWY_AVX3 are the sets after
# AVX-512, some of which have no name in Highway 1.2.
set_target_properties(perceptron_simd_objects PROPERTIES UNITY_BUILD OFF)
target_compile_definitions(perceptron_simd_objects
                           PRIVATE "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_ALL_SVE|(HWY_AVX3-1))")
target_compile_options(perceptron_simd_objects PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O3>)
perceptron_folder(solvers torch)
file(GLOB core_sources CONFIGURE_DEPENDS core/*.cpp)
target_sources(perceptron_solvers_objects PRIVATE ${core_sources}) # One parse of ATen serves both.
target_compile_options(perceptron_solvers_objects PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O3>)
perceptron_folder(nn torch)
set_property(TARGET perceptron_nn_objects APPEND PROPERTY COMPILE_DEFINITIONS PERCEPTRON_VERSION="${PROJECT_VERSION}")

# Shared, so that the operators' registrations are never dropped and Python can load them.
add_library(perceptron_nn SHARED)
add_library(perceptron::nn ALIAS perceptron_nn)
perceptron_configure(perceptron_nn)
target_link_libraries(perceptron_nn PUBLIC torch PRIVATE perceptron_simd_objects
                                                         perceptron_solvers_objects perceptron_nn_objects)
if(PERCEPTRON_LAYERS_ONLY)
  return()
endif()

find_path(PERCEPTRON_BOOST_INCLUDE boost/math/distributions/students_t.hpp REQUIRED)
find_package(FastFloat REQUIRED)
find_package(fmt REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc)
find_package(nlohmann_json REQUIRED)
find_package(simdutf REQUIRED)
find_package(ZLIB REQUIRED)
# Cairo and Pango have no CMake packages.
foreach(header cairo.h pango/pangocairo.h glib.h glibconfig.h hb.h)
  string(MAKE_C_IDENTIFIER PERCEPTRON_${header} found)
  find_path(${found} ${header} REQUIRED
            PATH_SUFFIXES cairo pango-1.0 glib-2.0 harfbuzz ../lib/glib-2.0/include
                          ../lib/${CMAKE_LIBRARY_ARCHITECTURE}/glib-2.0/include ../lib64/glib-2.0/include)
  list(APPEND drawing_includes ${${found}})
endforeach()
foreach(library cairo pangocairo-1.0 pango-1.0 gobject-2.0)
  string(MAKE_C_IDENTIFIER PERCEPTRON_lib${library} found)
  find_library(${found} ${library} REQUIRED)
  list(APPEND drawing_libraries ${${found}})
endforeach()

perceptron_embed(${PROJECT_SOURCE_DIR}/data/sample.csv)
foreach(name margins.html trust.html page.css player.html)
  perceptron_embed(${CMAKE_CURRENT_SOURCE_DIR}/report/${name})
endforeach()

perceptron_folder(formats FastFloat::fast_float fmt::fmt nlohmann_json::nlohmann_json simdutf::simdutf ZLIB::ZLIB ICU::uc)
target_compile_options(perceptron_formats_objects PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O3>)
perceptron_folder(data torch fmt::fmt ZLIB::ZLIB)
perceptron_folder(plot fmt::fmt ${drawing_libraries})
target_include_directories(perceptron_plot_objects SYSTEM PRIVATE ${drawing_includes})
perceptron_folder(study torch fmt::fmt nlohmann_json::nlohmann_json)
perceptron_folder(report torch fmt::fmt nlohmann_json::nlohmann_json simdutf::simdutf)

foreach(name formats data study report)
  target_include_directories(perceptron_${name}_objects SYSTEM PRIVATE ${PERCEPTRON_BOOST_INCLUDE})
endforeach()

add_library(perceptron SHARED)
add_library(perceptron::perceptron ALIAS perceptron)
perceptron_configure(perceptron)
target_link_libraries(
  perceptron
  PUBLIC perceptron_nn
  PRIVATE perceptron_formats_objects perceptron_plot_objects perceptron_data_objects
          perceptron_study_objects perceptron_report_objects)

if(PERCEPTRON_PROGRAMS)
  find_package(CLI11 REQUIRED)
  find_package(indicators REQUIRED)
  perceptron_folder(cli torch CLI11::CLI11 fmt::fmt indicators::indicators)
  add_executable(perceptron_cli)
  set_target_properties(perceptron_cli PROPERTIES OUTPUT_NAME perceptron)
  target_link_libraries(perceptron_cli PRIVATE perceptron perceptron_cli_objects)
endif()
