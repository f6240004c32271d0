# lissom_embed_shaders(<target> <file>...)
#
# For each GLSL file, lets the target's sources include "shaders/<file name>.inc", which is its text
# as a string literal, less comments and indentation.
function(lissom_embed_shaders target)
  foreach(file IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH file)
    cmake_path(GET file FILENAME name)
    set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embed_shader.cmake)
    set(output ${CMAKE_CURRENT_BINARY_DIR}/shaders/${name}.inc)
    add_custom_command(OUTPUT ${output} DEPENDS ${file} ${script} VERBATIM
                       COMMAND ${CMAKE_COMMAND} -DINPUT=${file} -DOUTPUT=${output} -P ${script})
    target_sources(${target} PRIVATE ${output})
  endforeach()
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

lissom_layer(gles USES lissom::runtime PRIVATE_USES lissom::passes Threads::Threads ${CMAKE_DL_LIBS})
# The GPU does the work.
target_compile_options(lissom_gles PRIVATE $<$<CONFIG:Release>:-Os>)

if(LISSOM_BUILD_GPU)
  file(GLOB shaders CONFIGURE_DEPENDS shaders/*)
  lissom_embed_shaders(lissom_gles ${shaders})
else()
  # The same interface, in which no context can be made.
  set_property(TARGET lissom_gles PROPERTY SOURCES no_gpu.cc gl/objects.cc gl/scope.cc)
  target_compile_definitions(lissom_gles PRIVATE LISSOM_NO_GPU)
endif()
