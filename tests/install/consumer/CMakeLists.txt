cmake_minimum_required(VERSION 3.16)
project(consumer C)

set(WANTED_VERSION 0.1 CACHE STRING "The version of utrace to ask for")
find_package(utrace ${WANTED_VERSION} REQUIRED)

add_executable(consumer main.c)
target_link_libraries(consumer utrace::utrace)
utrace_add_tracepoints(consumer
  DEFINITIONS tracepoints.py OUTPUTS job_tracepoints.c job_tracepoints.h)

add_executable(consumer-static main.c)
target_link_libraries(consumer-static utrace::static utrace::mesa)
target_compile_definitions(consumer-static PRIVATE WITH_MESA_HEADERS)
utrace_add_tracepoints(consumer-static
  DEFINITIONS tracepoints.py OUTPUTS job_tracepoints.c job_tracepoints.h
  ARGS --out . -p ${utrace_GENERATOR_DIR})
