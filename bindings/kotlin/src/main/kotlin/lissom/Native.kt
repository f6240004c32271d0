package lissom

import java.nio.ByteBuffer
import java.util.concurrent.atomic.AtomicBoolean

/** The functions of `liblissom_jni`, whose sources in `jni/` say what each `Any` must be. */
internal object Native {
    init {
        System.loadLibrary("lissom_jni")
    }

    @JvmStatic external fun close(handle: Long)

    @JvmStatic external fun interpreterCreate(model: Any, options: Any): Long

    @JvmStatic external fun <T> interpreterDescribe(handle: Long): T

    @JvmStatic external fun interpreterInvoke(handle: Long, graph: Int)

    @JvmStatic external fun interpreterRun(handle: Long, graph: Int, tensors: Any, buffers: Any, inputs: Int)

    @JvmStatic external fun interpreterResetVariables(handle: Long)

    @JvmStatic external fun interpreterCancel(handle: Long)

    @JvmStatic external fun interpreterUsesGpu(handle: Long): Boolean

    @JvmStatic external fun tensorResize(handle: Long, graph: Int, tensor: Int, shape: Any)

    @JvmStatic external fun <T> tensorMeasure(handle: Long, graph: Int, tensor: Int): T

    @JvmStatic external fun tensorWrite(handle: Long, graph: Int, tensor: Int, array: Any, bytes: Long)

    @JvmStatic external fun tensorWriteStrings(handle: Long, graph: Int, tensor: Int, strings: Any)

    @JvmStatic external fun tensorRead(handle: Long, graph: Int, tensor: Int, array: Any, bytes: Long)

    @JvmStatic external fun <T> tensorReadStrings(handle: Long, graph: Int, tensor: Int): T

    @JvmStatic external fun useModelDirectory(folder: Any)

    @JvmStatic external fun faceCreate(options: Any): Long

    @JvmStatic external fun <T> faceProcess(
        handle: Long,
        frame: Any,
        isTimed: Boolean,
        timestampUs: Long,
        searchRegion: Any?,
        faceRegions: Any?,
    ): T

    @JvmStatic external fun <T> faceGpuFallback(handle: Long): T

    @JvmStatic external fun faceReset(handle: Long)

    @JvmStatic external fun <T> faceBlendshapeNames(): T

    @JvmStatic external fun <T> faceConnections(part: Int): T

    @JvmStatic external fun <T> faceTriangles(): T

    @JvmStatic external fun liveCreate(options: Any, listener: Any): Long

    @JvmStatic external fun liveSubmit(handle: Long, frame: Any, timestampUs: Long, onRelease: Any?)

    @JvmStatic external fun liveFlush(handle: Long)

    @JvmStatic external fun liveDroppedFrames(handle: Long): Long

    @JvmStatic external fun graphCreate(config: Any, isFile: Boolean, roots: Any, sidePackets: Any, runtime: Any): Long

    @JvmStatic external fun <T> graphStreams(handle: Long, inputs: Boolean): T

    @JvmStatic external fun graphObserve(handle: Long, stream: Any, kind: Any, absent: Any?, listener: Any)

    @JvmStatic external fun graphSendFrame(handle: Long, stream: Any, frame: Any, timestampUs: Long, onRelease: Any?)

    @JvmStatic external fun graphSendValue(handle: Long, stream: Any, value: Any, timestampUs: Long)

    @JvmStatic external fun graphWaitUntilIdle(handle: Long)

    @JvmStatic external fun graphFinish(handle: Long)
}

/** The bytes from the position to the limit, as a whole direct buffer. Only a heap buffer is copied. */
internal fun ByteBuffer.remainingDirect(): ByteBuffer =
    if (isDirect) slice() else ByteBuffer.allocateDirect(remaining()).also { it.duplicate().put(duplicate()) }

/** Hands [onRelease] to [call], and sees to it that it runs exactly once, even if [call] throws. */
internal fun lend(onRelease: Runnable?, call: (Runnable?) -> Unit) {
    if (onRelease == null) return call(null)
    val hasRun = AtomicBoolean()
    val once = Runnable { if (!hasRun.getAndSet(true)) onRelease.run() }
    try {
        call(once)
    } catch (error: Throwable) {
        once.run()
        throw error
    }
}
