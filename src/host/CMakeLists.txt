lissom_layer(host USES lissom::cpu lissom::gles)
