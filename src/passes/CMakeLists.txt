lissom_layer(passes USES lissom::runtime)
