# liblissom_jni. Maven builds the Kotlin side from pom.xml.
add_subdirectory(jni)
