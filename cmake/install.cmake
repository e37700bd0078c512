set(installed perceptron_nn)
set_target_properties(perceptron_nn PROPERTIES EXPORT_NAME nn)
foreach(target perceptron perceptron_cli)
  if(TARGET ${target})
    list(APPEND installed ${target})
  endif()
endforeach()

# Our own libraries are found beside the binary, wherever it is moved. The others are found where
# they were at build time, or else in the same folder, as when unpacked into a conda environment.
if(APPLE)
  set(origin @loader_path)
else()
  set(origin $ORIGIN)
endif()
# The build tree has the same layout and gets the same path. Otherwise CMake would reserve room for
# it with empty entries, which the loader reads as the working directory.
set_target_properties(
  ${installed} PROPERTIES INSTALL_RPATH ${origin}/../${CMAKE_INSTALL_LIBDIR}
                          INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/perceptron)
list(REMOVE_ITEM installed perceptron_cli)
install(TARGETS ${installed} EXPORT perceptron-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
if(TARGET perceptron_cli)
  install(TARGETS perceptron_cli)
endif()
install(DIRECTORY include/perceptron TYPE INCLUDE)
install(FILES LICENSE README.md TYPE DOC)
install(EXPORT perceptron-targets NAMESPACE perceptron:: DESTINATION ${package_folder})

include(CMakePackageConfigHelpers)
write_basic_package_version_file(perceptron-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/perceptron-config.cmake ${PROJECT_BINARY_DIR}/perceptron-config-version.cmake
        DESTINATION ${package_folder})

set(CPACK_GENERATOR TGZ)
set(CPACK_STRIP_FILES ON)
include(CPack)
