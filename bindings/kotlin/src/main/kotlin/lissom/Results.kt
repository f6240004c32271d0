package lissom

import java.nio.ByteBuffer

/** Gets results on one of Lissom's threads, in order. They are the listener's to keep. */
public fun interface ResultListener<in T> {
    public fun onResult(result: T, timestampUs: Long)
}

/** Points whose x and y run from 0 to 1 across the upright image. z has the scale of x; nearer is smaller. */
public class Landmarks internal constructor(
    /** x, y and z of each point in turn. */
    public val values: FloatArray,
    /** One for each point, if the model gives them. */
    public val visibility: FloatArray?,
) {
    public val size: Int get() = values.size / 3

    public fun x(index: Int): Float = values[3 * index]

    public fun y(index: Int): Float = values[3 * index + 1]

    public fun z(index: Int): Float = values[3 * index + 2]
}

/** A rectangle in fractions of the upright image, turned clockwise by [rotation] radians. */
public data class Region @JvmOverloads constructor(
    val centerX: Float,
    val centerY: Float,
    val width: Float,
    val height: Float,
    val rotation: Float = 0f,
)

/** The box is in the graph's own units, which for most is fractions of the image. */
public class Detection internal constructor(
    public val score: Float,
    /** -1 if there is none. */
    public val labelId: Int,
    public val label: String?,
    public val left: Float,
    public val top: Float,
    public val right: Float,
    public val bottom: Float,
    /** x and y of each in turn. */
    public val keypoints: FloatArray,
)

/** An upright image that a graph made. */
public class Picture internal constructor(public val width: Int, public val height: Int, private val bytes: ByteArray) {
    /** Tightly packed, as `Bitmap.copyPixelsFromBuffer` takes it. */
    public val rgba: ByteBuffer get() = ByteBuffer.wrap(bytes)
}
