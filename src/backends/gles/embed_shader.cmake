# cmake -DINPUT=<GLSL file> -DOUTPUT=<C++ string literal> -P embed_shader.cmake
file(READ ${INPUT} text)
string(REGEX REPLACE " *//[^\n]*" "" text "${text}")
string(REGEX REPLACE "\n[ \n]+" "\n" text "${text}")
file(WRITE ${OUTPUT} "R\"glsl(${text})glsl\"\n")
