package lissom

import java.io.File
import java.nio.ByteBuffer

/**
 * Runs a calculator graph from a MediaPipe config. [observe] its streams first; the first input starts
 * it. Any thread may call it. To give it textures, make it while their EGL context is current.
 *
 * A listener that throws ends the run, and the next call throws its exception.
 */
public class GraphRunner private constructor(config: Any, options: GraphOptions) : AutoCloseable {
    /** [config] is in protobuf's text format. */
    @JvmOverloads
    public constructor(config: String, options: GraphOptions = GraphOptions()) : this(config as Any, options)

    /** [config] is in protobuf's text or binary format. */
    @JvmOverloads
    public constructor(config: File, options: GraphOptions = GraphOptions()) : this(config as Any, options)

    private val options = options.copy()
    private val handle = create(config, options)

    public val inputStreams: List<String> = Native.graphStreams(handle, true)
    public val outputStreams: List<String> = Native.graphStreams(handle, false)

    /** For the list types, a time with nothing to report, such as a frame with no face, gives an empty list. */
    public fun <T> observe(stream: String, type: PacketType<T>, listener: ResultListener<T>): Unit =
        Native.graphObserve(handle, stream, type.name, type.absent, listener)

    /** Takes pixels laid out as the options say. Otherwise like the form that takes a [Frame]. */
    public fun processFrame(pixels: ByteBuffer, timestampUs: Long): Unit =
        processFrame(Frame(pixels, frameWidth(), options.frameHeight, options.frameFormat), timestampUs)

    /** Takes a texture of the size that the options say. */
    public fun processFrame(texture: Texture, timestampUs: Long): Unit =
        processFrame(Frame(texture, frameWidth(), options.frameHeight), timestampUs)

    /**
     * Returns when the graph is idle, so the listeners have had the frame's results and its memory can be
     * used again. For a graph that keeps frames until later ones come, use [send].
     */
    public fun processFrame(frame: Frame, timestampUs: Long) {
        send(frameStream(), frame, timestampUs, null)
        waitUntilIdle()
    }

    /**
     * Waits only for room in the graph's queues. The frame is read in place until [onRelease] runs, which
     * it does exactly once, even if the frame is dropped or refused.
     */
    public fun send(stream: String, frame: Frame, timestampUs: Long, onRelease: Runnable?): Unit =
        lend(onRelease) { Native.graphSendFrame(handle, stream, frame, timestampUs, it) }

    /** [value] is a Boolean, Int, Long, Float, Double or String. */
    public fun send(stream: String, value: Any, timestampUs: Long): Unit =
        Native.graphSendValue(handle, stream, checked(value), timestampUs)

    /** Waits until no node can run. Called before any input, it loads the models. */
    public fun waitUntilIdle(): Unit = Native.graphWaitUntilIdle(handle)

    /** Closes the inputs, and waits for the last results. */
    public fun finish(): Unit = Native.graphFinish(handle)

    /** Cancels what is left; no result comes afterwards. A listener may call it. Closing again does nothing. */
    override fun close(): Unit = Native.close(handle)

    private fun frameStream(): String = checkNotNull(options.frameStream ?: inputStreams.singleOrNull()) {
        "set GraphOptions.frameStream to one of $inputStreams"
    }

    private fun frameWidth(): Int {
        check(options.frameWidth > 0) { "set GraphOptions.frameWidth and frameHeight, or pass a Frame" }
        return options.frameWidth
    }
}

private fun checked(value: Any): Any {
    require(value is Boolean || value is Int || value is Long || value is Float || value is Double || value is String) {
        "a ${value.javaClass.name} cannot be sent as a value"
    }
    return value
}

private fun create(config: Any, options: GraphOptions): Long {
    val sidePackets = options.sidePackets.flatMap { (name, value) -> listOf(name, checked(value)) }
    val native = Native // If the library is missing altogether, this says so.
    try {
        return native.graphCreate(
            config,
            config is File,
            options.roots.toTypedArray(),
            sidePackets.toTypedArray(),
            options.runtime,
        )
    } catch (error: UnsatisfiedLinkError) {
        throw UnsupportedOperationException("Lissom was built with LISSOM_BUILD_GRAPH=OFF", error)
    }
}

public data class GraphOptions(
    /** The layout of the buffers, and the size of the textures, that `processFrame` takes. */
    var frameWidth: Int = 0,
    var frameHeight: Int = 0,
    var frameFormat: PixelFormat = PixelFormat.RGBA,
    /** Where `processFrame` sends to. Needed only if the graph has several inputs. */
    var frameStream: String? = null,
    /** Folders to search for subgraph configs and models. */
    var roots: List<File> = emptyList(),
    /** Each a Boolean, Int, Long, Float, Double or String. */
    var sidePackets: Map<String, Any> = emptyMap(),
    var runtime: RuntimeOptions = RuntimeOptions(),
)
