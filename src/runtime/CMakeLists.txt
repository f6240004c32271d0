lissom_layer(runtime NO_EXCEPTIONS USES lissom::ops)
