cmake_minimum_required(VERSION 3.16)
project(sine_plot LANGUAGES C CXX)

set(MODEL_DIR "" CACHE PATH "The folder that `lissom compile --name sine` wrote")
add_subdirectory(${MODEL_DIR} sine)

# A real board brings its own start-up code and linker script.
set(board ${CMAKE_CURRENT_SOURCE_DIR}/../../tests/firmware/board)
add_executable(sine_plot main.c ${board}/startup.c)
target_include_directories(sine_plot PRIVATE ${board})
target_link_options(sine_plot PRIVATE -nostartfiles -T${board}/board.ld)
target_link_libraries(sine_plot PRIVATE sine m)
