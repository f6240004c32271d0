set(out ${LISSOM_GENERATED_DIR}/lissom/format)
set(headers ${out}/model_generated.h ${out}/options_generated.h)
add_custom_command(
  OUTPUT ${headers}
  COMMAND ${LISSOM_FLATC} --cpp --scoped-enums --no-warnings -o ${out} model.fbs options.fbs
  DEPENDS model.fbs options.fbs
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  COMMENT "Generating the .tflite reader")

lissom_layer(format NO_EXCEPTIONS USES lissom::base)
target_sources(lissom_format PRIVATE ${headers})
target_include_directories(lissom_format SYSTEM PUBLIC
  $<BUILD_INTERFACE:${LISSOM_GENERATED_DIR}> $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/third_party>)
# Otherwise FlexBuffers refers to a locale object that has a static constructor.
target_compile_definitions(lissom_format PUBLIC $<BUILD_INTERFACE:FLATBUFFERS_LOCALE_INDEPENDENT=0>)

include(schema_tables.cmake)
lissom_write_schema_tables(${CMAKE_CURRENT_BINARY_DIR}/schema_tables.inc
                           ${CMAKE_CURRENT_SOURCE_DIR}/model.fbs ${CMAKE_CURRENT_SOURCE_DIR}/options.fbs)
set_property(SOURCE structure.cc PROPERTY INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
