include(LissomSharedLibrary)

add_library(lissom_face SHARED conversions.cc face_landmarker.cc)
add_library(lissom::face ALIAS lissom_face)
set_target_properties(lissom_face PROPERTIES EXPORT_NAME face)
lissom_configure(lissom_face)
target_link_libraries(lissom_face PRIVATE lissom::tasks)
target_include_directories(lissom_face INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
lissom_link_c_library(lissom_face)
install(TARGETS lissom_face EXPORT lissom)
