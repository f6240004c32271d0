// TFLite Micro's names, on Lissom's interpreter. Include this in place of all of TFLite Micro's
// headers. docs/firmware-interpreter.md lists what differs.
#pragma once

#include "lissom/micro/tflite/interpreter.h"
#include "lissom/micro/tflite/kernel_util.h"
#include "lissom/micro/tflite/platform.h"
#include "lissom/micro/tflite/profiler.h"
#include "lissom/micro/tflite/resolver.h"
