# The checks that `cargo xtask hydra` runs. They are part of crates/capi/hydra's build.
find_program(PRIMROW_PROGRAM primrow HINTS ${root}/target/release REQUIRED)
find_program(USD_PYTHON NAMES python3 python HINTS ${PXR_CMAKE_DIR}/bin REQUIRED)
find_program(USDRECORD usdrecord HINTS ${PXR_CMAKE_DIR}/bin REQUIRED)

add_executable(test_geometry draws.cpp test_geometry.cpp)
target_link_libraries(test_geometry PRIVATE primrow::hydra usdImaging usdGeom)
add_executable(test_looks test_looks.cpp)
target_link_libraries(test_looks PRIVATE primrow::hydra usdImaging)

set(here ${CMAKE_CURRENT_SOURCE_DIR})
add_test(NAME observer COMMAND test_geometry observer ${root}/tests/scenes/geometry.usda)
add_test(NAME looks COMMAND test_looks ${root}/tests/scenes/looks.usda)
add_test(NAME adapter COMMAND test_geometry adapter ${root}/tests/scenes/hair.usda)
add_test(NAME plugin COMMAND test_geometry plugin ${root}/tests/scenes/hair.usda)
add_test(NAME simulation COMMAND test_geometry plugin ${root}/tests/scenes/guides.usda)
add_test(NAME schema COMMAND ${USD_PYTHON} ${here}/test_schema.py)
add_test(NAME storm COMMAND xvfb-run --auto-servernum ${USD_PYTHON} ${here}/test_storm.py
    ${USDRECORD} ${PRIMROW_PROGRAM} ${plugin} ${root}/assets/tubes.usda)

# The validation layers report on standard output.
set(validation VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation
    VK_LAYER_ENABLES=VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT)
set_tests_properties(observer looks storm PROPERTIES ENVIRONMENT "${validation}")
set_tests_properties(adapter plugin simulation PROPERTIES
    ENVIRONMENT "${validation};PXR_PLUGINPATH_NAME=${plugin}")
set_tests_properties(observer looks adapter plugin simulation storm PROPERTIES
    FAIL_REGULAR_EXPRESSION "Validation (Error|Warning);Coding Error")
