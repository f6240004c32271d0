string(REGEX MATCH "-fsanitize=[a-z,]*(address|thread)" sanitized "${CMAKE_CXX_FLAGS}")
lissom_test(tasks USES lissom::tasks lissom::face)
target_compile_definitions(tasks_test PRIVATE
  LISSOM_SANITIZED=$<IF:$<BOOL:${sanitized}>,1,0>)

# The example in docs/face.md, which also shows that the header is valid C.
add_executable(face_c_example ${PROJECT_SOURCE_DIR}/examples/face_c/main.c)
target_compile_options(face_c_example PRIVATE -std=c99 -pedantic -Wall -Wextra -Werror)
target_link_libraries(face_c_example PRIVATE lissom::face)
# Sanitized C++ in the library needs the sanitizer's C++ runtime in the program.
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  set_target_properties(face_c_example PROPERTIES LINKER_LANGUAGE CXX)
endif()
