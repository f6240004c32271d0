package lissom

import java.nio.ByteBuffer

/** Describes an image where it is. Results refer to the upright image: rotated, and then mirrored. */
public class Frame private constructor(
    /** As stored, before rotation. */
    public val width: Int,
    public val height: Int,
    public val format: PixelFormat,
    private val planes: Array<out Plane>,
    private val texture: Texture? = null,
    public val rotationDegrees: Int = 0,
    public val isMirrored: Boolean = false,
    public val yuvMatrix: YuvMatrix = YuvMatrix.BT601,
    public val isFullRange: Boolean = true,
) {
    /**
     * All planes in the remaining bytes of one buffer, the chroma after the luma. Only a heap buffer is
     * copied. [rowStride] is the first plane's, in bytes; 0 means tightly packed.
     */
    @JvmOverloads
    public constructor(
        pixels: ByteBuffer,
        width: Int,
        height: Int,
        format: PixelFormat = PixelFormat.RGBA,
        rowStride: Int = 0,
    ) : this(width, height, format, arrayOf(Plane(pixels, rowStride)))

    public constructor(planes: List<Plane>, width: Int, height: Int, format: PixelFormat) :
        this(width, height, format, planes.toTypedArray())

    /** The size is that of the picture that the texture's matrix gives. */
    public constructor(texture: Texture, width: Int, height: Int) :
        this(width, height, PixelFormat.RGBA, emptyArray(), texture)

    /** [degrees] is the clockwise turn that makes the image upright, as CameraX reports it. */
    @JvmOverloads
    public fun oriented(degrees: Int, mirrored: Boolean = false): Frame {
        require(degrees % 90 == 0) { "the rotation must be a multiple of 90 degrees, not $degrees" }
        return Frame(width, height, format, planes, texture, degrees.mod(360), mirrored, yuvMatrix, isFullRange)
    }

    /** The default, full-range BT.601, suits Android's cameras. Most video has a limited range. */
    public fun withYuvColors(matrix: YuvMatrix, fullRange: Boolean): Frame =
        Frame(width, height, format, planes, texture, rotationDegrees, isMirrored, matrix, fullRange)
}

/** The remaining bytes of a buffer. Strides are in bytes, and 0 means the format's own. */
public class Plane @JvmOverloads constructor(
    buffer: ByteBuffer,
    private val rowStride: Int = 0,
    private val pixelStride: Int = 0,
) {
    private val buffer = buffer.remainingDirect()

    init {
        require(rowStride >= 0 && pixelStride >= 0) { "a stride is negative" }
    }
}

/**
 * A GL texture that samples as RGB.
 *
 * @param isExternal true for `GL_TEXTURE_EXTERNAL_OES`, and false for `GL_TEXTURE_2D`.
 * @param matrix from `SurfaceTexture.getTransformMatrix`. Without it the top row comes first, as in
 *   an uploaded picture; the identity suits a texture that was rendered to.
 * @param fence a flushed `GLsync` for writes from another context than the current one, or 0.
 */
public class Texture @JvmOverloads constructor(
    private val id: Int,
    private val isExternal: Boolean = false,
    matrix: FloatArray? = null,
    private val fence: Long = 0,
) {
    private val matrix = matrix?.copyOf()

    init {
        require(matrix == null || matrix.size == 16) { "the matrix must have 16 values, not ${matrix?.size}" }
    }
}

/** All have 8-bit samples. Alpha is ignored. */
public enum class PixelFormat {
    RGB,
    RGBA,
    BGR,
    BGRA,
    GRAY,

    /** Planes: Y, interleaved UV. */
    NV12,

    /** Planes: Y, interleaved VU. */
    NV21,

    /** Planes: Y, U, V. */
    I420,

    /** Planes: Y, U, V, each with its own pixel stride. */
    YUV_420_888,
}

public enum class YuvMatrix { BT601, BT709, BT2020 }
