lissom_layer(micro NO_EXCEPTIONS USES lissom::runtime)
