"""Loads the native module so that its protobuf never mixes with another library's."""

import ctypes
import importlib
import os
import sys

# google::protobuf::DescriptorPool::generated_pool()
_PROTOBUF_SYMBOL = "_ZN6google8protobuf14DescriptorPool14generated_poolEv"

_flags = sys.getdlopenflags()
# Deep binding also hides a preloaded malloc, so it is used only where calls would go astray.
_binding = getattr(os, "RTLD_DEEPBIND", 0) if hasattr(ctypes.CDLL(None), _PROTOBUF_SYMBOL) else 0
sys.setdlopenflags(_flags & ~os.RTLD_GLOBAL | _binding)
try:
    importlib.import_module("lissom._native")
finally:
    sys.setdlopenflags(_flags)
