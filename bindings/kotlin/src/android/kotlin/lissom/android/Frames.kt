@file:JvmName("Frames")

package lissom.android

import android.graphics.Bitmap
import android.graphics.ImageFormat
import android.media.Image
import lissom.Frame
import lissom.PixelFormat
import lissom.Plane
import java.nio.ByteBuffer
import android.graphics.PixelFormat as SurfaceFormat

/** Copies the pixels, so the bitmap may be recycled afterwards. */
public fun Bitmap.toFrame(): Frame {
    require(!isRecycled) { "the bitmap has been recycled" }
    if (config != Bitmap.Config.ARGB_8888) {
        val converted = requireNotNull(copy(Bitmap.Config.ARGB_8888, false)) { "cannot read a $config bitmap" }
        return converted.toFrame().also { converted.recycle() }
    }
    // Despite its name, that format is red, green, blue and alpha in memory.
    val pixels = ByteBuffer.allocateDirect(byteCount).also { copyPixelsToBuffer(it.duplicate()) }
    return Frame(pixels, width, height, PixelFormat.RGBA, rowBytes)
}

/**
 * A camera's YUV_420_888 or RGBA_8888 image, in place. The memory is the camera's: close the image only
 * when Lissom is done with the frame, which is when `process` returns or `onRelease` runs.
 */
@JvmOverloads
public fun Image.toFrame(rotationDegrees: Int = 0, mirrored: Boolean = false): Frame {
    val layout = when (format) {
        ImageFormat.YUV_420_888 -> PixelFormat.YUV_420_888
        SurfaceFormat.RGBA_8888 -> PixelFormat.RGBA
        else -> throw IllegalArgumentException("the image has format $format; ask for YUV_420_888 or RGBA_8888")
    }
    // Other readers may have moved the buffers' positions.
    val whole = planes.map { Plane(it.buffer.duplicate().apply { rewind() }, it.rowStride, it.pixelStride) }
    return Frame(whole, width, height, layout).oriented(rotationDegrees, mirrored)
}
