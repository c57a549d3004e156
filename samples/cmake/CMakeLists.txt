cmake_minimum_required(VERSION 3.20)
project(calendar C)

# With this, `dtlgen -p build` finds the sources and their flags.
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_library(calendar src/calendar.c)
target_include_directories(calendar PUBLIC include)

enable_testing()
find_program(DTLC dtlc REQUIRED)

# Translates tests/NAME.dtl, and makes it a CTest test that is built with the include folders of LIBRARY.
function(add_dtl_test name library)
  set(table "${CMAKE_CURRENT_SOURCE_DIR}/tests/${name}.dtl")
  set(stem "${CMAKE_CURRENT_BINARY_DIR}/test_${name}")
  add_custom_command(
    OUTPUT "${stem}.c"
    COMMAND "${DTLC}" "${table}" -o "${stem}.c" --depfile "${stem}.d"
    DEPENDS "${table}"
    DEPFILE "${stem}.d"
    VERBATIM)
  add_executable(test_${name} "${stem}.c")
  target_include_directories(test_${name} PRIVATE "$<TARGET_PROPERTY:${library},INCLUDE_DIRECTORIES>")
  target_link_libraries(test_${name} PRIVATE cunit m)
  set_target_properties(test_${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  add_test(NAME ${name} COMMAND test_${name})
endfunction()

add_dtl_test(calendar calendar)
