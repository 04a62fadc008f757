# primrow's adapters for Pixar's Hydra: see docs/c-and-hydra.md.
cmake_minimum_required(VERSION 3.20)
project(primrow-hydra LANGUAGES C CXX)

option(PRIMROW_BUILD_TESTS "Check the adapters against UsdImaging and Storm" OFF)

set(root ${CMAKE_CURRENT_SOURCE_DIR}/../../..)
find_library(PRIMROW_LIBRARY primrow_c HINTS ${root}/target/release REQUIRED
    DOC "The shared library that `cargo build --release -p primrow-capi` makes")
find_package(OpenGL QUIET)
find_package(pxr CONFIG REQUIRED)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(NOT MSVC)
    # USD's own headers include a deprecated one.
    add_compile_options(-Wall -Wextra -Wno-deprecated)
endif()

add_library(primrow::c SHARED IMPORTED)
set_target_properties(primrow::c PROPERTIES
    IMPORTED_LOCATION ${PRIMROW_LIBRARY}
    IMPORTED_NO_SONAME ON
    INTERFACE_INCLUDE_DIRECTORIES ${CMAKE_CURRENT_SOURCE_DIR}/../include)

add_library(primrow_hydra STATIC
    observer/instancer.cpp observer/looks.cpp observer/mirror.cpp observer/observer.cpp
    observer/translate.cpp observer/value.cpp)
add_library(primrow::hydra ALIAS primrow_hydra)
target_include_directories(primrow_hydra PUBLIC include)
target_link_libraries(primrow_hydra PUBLIC primrow::c hd hdsi)
# conda-forge's USD needs the C++ runtime that lies beside it, which is newer than most systems'.
target_link_directories(primrow_hydra PUBLIC ${PXR_CMAKE_DIR}/lib)

# The build folder's `hdPrimrow` is the plugin as it is installed.
set(plugin ${CMAKE_CURRENT_BINARY_DIR}/hdPrimrow)
add_library(hdPrimrow MODULE
    plugin/adapter.cpp plugin/deformed_prim.cpp plugin/evaluator.cpp plugin/scene_index.cpp)
target_link_libraries(hdPrimrow PRIVATE primrow::hydra usdImaging)
target_compile_definitions(hdPrimrow PRIVATE MFB_ALT_PACKAGE_NAME=hdPrimrow)
set_target_properties(hdPrimrow PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${plugin} PREFIX "" INSTALL_RPATH $ORIGIN)
configure_file(plugin/plugInfo.json.in ${plugin}/plugInfo.json @ONLY)
foreach(file plugInfo.json generatedSchema.usda)
    configure_file(${root}/assets/schema/${file} ${plugin}/schema/${file} COPYONLY)
endforeach()

install(TARGETS hdPrimrow DESTINATION hdPrimrow)
install(FILES ${plugin}/plugInfo.json ${PRIMROW_LIBRARY} DESTINATION hdPrimrow)
install(DIRECTORY ${plugin}/schema DESTINATION hdPrimrow)

if(PRIMROW_BUILD_TESTS)
    enable_testing()
    add_subdirectory(${root}/tests/hydra tests)
endif()
