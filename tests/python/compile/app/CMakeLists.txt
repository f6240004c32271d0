# Two compiled models in one C program, one of them with a custom op.
cmake_minimum_required(VERSION 3.16)
project(two_models LANGUAGES C CXX)

add_subdirectory(sums)
target_sources(sums PRIVATE running_sum.cc)
add_subdirectory(largest)

add_executable(two_models main.c)
target_link_libraries(two_models PRIVATE sums largest)
