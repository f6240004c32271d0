# Run while installing: copies the shared libraries that `module` needs into lissom/libs, under the
# names that it asks for. What every Linux has (the manylinux list) stays out.
file(GET_RUNTIME_DEPENDENCIES MODULES ${module} RESOLVED_DEPENDENCIES_VAR libraries
     PRE_EXCLUDE_REGEXES "^ld-" "^lib(c|m|dl|rt|pthread|z|gcc_s|atomic|stdc[+][+])[.]")
foreach(library IN LISTS libraries)
  cmake_path(GET library FILENAME name)
  file(REAL_PATH ${library} file)
  file(INSTALL ${file} DESTINATION ${CMAKE_INSTALL_PREFIX}/lissom/libs RENAME ${name})
endforeach()

# Their licences, where Debian and Ubuntu keep them.
foreach(name protobuf absl)
  set(notice /usr/share/doc/lib${name}-dev/copyright)
  if(libraries AND EXISTS ${notice})
    file(INSTALL ${notice} DESTINATION ${CMAKE_INSTALL_PREFIX}/lissom/libs RENAME ${name}.copyright)
  endif()
endforeach()
