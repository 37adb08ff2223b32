find_package(Catch2 REQUIRED)
find_package(rapidcheck REQUIRED)

add_subdirectory(support)
add_subdirectory(bench)

# One folder is one test program. Each of its files is one CTest test, so that they run side by side.
function(flow_tests folder)
  set(program flow_${folder}_tests)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${program} ${files})
  flow_warnings(${program})
  # Optimising the tests themselves would only slow the build.
  target_compile_options(${program} PRIVATE -O0)
  target_link_libraries(${program} PRIVATE flow_test_main ${ARGN})
  add_dependencies(${program} flowc flowvm)
  list(FILTER files INCLUDE REGEX "_test\\.cpp$")
  foreach(file IN LISTS files)
    get_filename_component(name ${file} NAME_WE)
    add_test(NAME ${folder}/${name} COMMAND ${program} --filenames-as-tags --warn NoTests "[#${name}]")
    set_tests_properties(${folder}/${name} PROPERTIES TIMEOUT 300)
  endforeach()
endfunction()

flow_tests(e2e SQLite::SQLite3)
flow_tests(golden flow_emit)
flow_tests(unit flow_emit flow_ledger rapidcheck)
flow_tests(mcp flow_test_http)
add_subdirectory(mcp/stdio_server)
