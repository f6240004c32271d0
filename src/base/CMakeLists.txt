lissom_layer(base NO_EXCEPTIONS)
target_include_directories(lissom_base PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
if(LISSOM_FIRMWARE)
  set(LISSOM_STATUS_CAPACITY 124 CACHE STRING "Bytes kept for an error message; 0 drops the strings")
  target_compile_definitions(lissom_base PUBLIC
    LISSOM_FIRMWARE LISSOM_STATUS_CAPACITY=${LISSOM_STATUS_CAPACITY})
endif()
