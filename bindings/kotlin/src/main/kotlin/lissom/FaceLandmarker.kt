package lissom

/**
 * Finds faces, and follows them from frame to frame, on the caller's thread. Calls from several threads
 * take turns. To give it textures, call it while their EGL context is current.
 */
public class FaceLandmarker @JvmOverloads constructor(options: FaceOptions = FaceOptions()) : AutoCloseable {
    private val handle = Native.faceCreate(options)

    /** Why [Backend.GPU_PREFERRED] fell back to the CPU, or null if it did not. */
    public val gpuFallback: String? get() = Native.faceGpuFallback(handle)

    /**
     * Reads [frame] in place, and does not keep it.
     *
     * @param timestampUs in video mode, later than the last. Without it frames are 1/30 s apart.
     * @param searchRegion the only part of the image in which to look for new faces.
     * @param faceRegions faces that the caller has found, each a square about 1.5 times the size of the
     *   face. They take the place of detection and tracking for this frame.
     */
    @JvmOverloads
    public fun process(
        frame: Frame,
        timestampUs: Long? = null,
        searchRegion: Region? = null,
        faceRegions: List<Region>? = null,
    ): List<Face> = Native.faceProcess(
        handle,
        frame,
        timestampUs != null,
        timestampUs ?: 0,
        searchRegion,
        faceRegions?.toTypedArray(),
    )

    /** Forgets the tracked faces, their ids and the last timestamp, as before a new video. */
    public fun reset(): Unit = Native.faceReset(handle)

    /** A frame in progress on another thread still finishes. Closing again does nothing. */
    override fun close(): Unit = Native.close(handle)
}

/**
 * A [FaceLandmarker] on its own thread, for a camera that must not wait. One frame is being worked on and
 * one waits; a newer frame replaces the waiting one. Any thread may call it.
 *
 * If the listener throws, or a frame fails, the next [submit], [flush] or [close] throws that exception.
 * Later frames still run.
 */
public class LiveFaceLandmarker(options: FaceOptions, listener: ResultListener<List<Face>>) : AutoCloseable {
    private val handle = Native.liveCreate(options, listener)

    public val droppedFrames: Long get() = Native.liveDroppedFrames(handle)

    /**
     * Never waits for inference. Without [onRelease] the pixels are copied. With it they are read in
     * place until it runs, which it does exactly once, even if the frame is dropped or refused.
     */
    @JvmOverloads
    public fun submit(frame: Frame, timestampUs: Long, onRelease: Runnable? = null): Unit =
        lend(onRelease) { Native.liveSubmit(handle, frame, timestampUs, it) }

    /** Waits until no frame is left. */
    public fun flush(): Unit = Native.liveFlush(handle)

    /** No result comes afterwards. The listener may call it too. Closing again does nothing. */
    override fun close(): Unit = Native.close(handle)
}
