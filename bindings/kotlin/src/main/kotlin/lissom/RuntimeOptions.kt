package lissom

import java.io.File

/** How to run models. */
public data class RuntimeOptions(
    /** The most threads that one inference uses, the caller's included. */
    var threads: Int = 1,
    var precision: Precision = Precision.FULL,
    var backend: Backend = Backend.CPU,
    /** Where compiled shaders are kept. */
    var gpuCacheDirectory: File? = Defaults.gpuCacheDirectory,
)

/** Settings for the whole process. Make them before anything else of Lissom's. */
public object Defaults {
    /** Null means the user's cache folder on a desktop, and no cache on Android. */
    @JvmStatic
    @Volatile
    public var gpuCacheDirectory: File? = null

    /** Adds a folder to search for the default models, which have MediaPipe's file names. */
    @JvmStatic
    @Synchronized
    public fun useModelDirectory(folder: File): Unit = Native.useModelDirectory(folder.absoluteFile)
}

public enum class Precision {
    /** float32 throughout. */
    FULL,

    /** 16-bit operands where that is faster. Quantised models are not affected. */
    FAST,
}

public enum class Backend {
    CPU,

    /** OpenGL ES 3.1 where there is a GPU, and otherwise the CPU. */
    GPU_PREFERRED,

    /** Having no OpenGL ES 3.1 is an error. A software driver is accepted. */
    GPU,
}
