lissom_layer(vision_gl USES lissom::gles lissom::vision)
lissom_embed_shaders(lissom_vision_gl crop.comp)
# The GPU does the work.
target_compile_options(lissom_vision_gl PRIVATE $<$<CONFIG:Release>:-Os>)
