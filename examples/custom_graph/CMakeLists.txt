cmake_minimum_required(VERSION 3.22)
project(watch_sensor CXX)

find_package(lissom 0.1 REQUIRED COMPONENTS graph)

add_executable(watch_sensor main.cc surprise_calculator.cc window_calculator.cc)
target_link_libraries(watch_sensor PRIVATE lissom::calculators)
lissom_add_protos(watch_sensor PROTOS sensor_options.proto)
