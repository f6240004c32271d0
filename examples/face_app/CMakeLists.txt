# Builds against an installed Lissom:
#   cmake -S examples/face_app -B /tmp/face_app -DCMAKE_PREFIX_PATH=PREFIX
#   cmake --build /tmp/face_app
cmake_minimum_required(VERSION 3.22)
project(face_app CXX)

find_package(lissom 0.1 REQUIRED)

add_executable(face_app face_app.cc)
target_link_libraries(face_app PRIVATE lissom::tasks)
