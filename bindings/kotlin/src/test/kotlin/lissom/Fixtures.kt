package lissom

import kotlin.math.hypot
import kotlin.test.assertContains
import kotlin.test.assertEquals
import kotlin.test.assertFailsWith
import kotlin.test.assertTrue
import java.io.File
import java.nio.ByteBuffer
import java.nio.ByteOrder
import java.util.concurrent.CountDownLatch
import java.util.concurrent.TimeUnit

/** What tests/python/kotlin/conftest.py wrote: small models, a portrait, and MediaPipe's answers for it. */
object Fixtures {
    const val WIDTH = 512
    const val HEIGHT = 600

    @JvmStatic fun file(name: String) = File(System.getProperty("lissom.fixtures"), name)

    @JvmStatic fun model(name: String) = Model(file("$name.tflite"))

    /** [layout] is `rgb`, `rgba`, `nv21`, or `turned`: RGB that needs a quarter turn clockwise. */
    @JvmStatic fun pixels(layout: String): ByteBuffer {
        val bytes = file("portrait.$layout").readBytes()
        return ByteBuffer.allocateDirect(bytes.size).apply { duplicate().put(bytes) }
    }

    @JvmStatic fun portrait() = Frame(pixels("rgba"), WIDTH, HEIGHT)

    fun blank() = Frame(ByteBuffer.allocateDirect(WIDTH * HEIGHT * 4), WIDTH, HEIGHT)

    fun floats(name: String) = ByteBuffer.wrap(file(name).readBytes()).order(ByteOrder.nativeOrder()).floats()

    /**
     * The mean distance from MediaPipe's points must be under [limit] times the distance between the eyes.
     * The default is the C++ pipeline's: MediaPipe's CPU crop is offset by half a pixel.
     */
    @JvmStatic
    @JvmOverloads
    fun assertIsThePortrait(actual: Landmarks, limit: Double = 0.02, mirrored: Boolean = false) {
        val expected = Landmarks(floats("portrait.landmarks"), null)
        fun distance(a: Landmarks, i: Int, j: Int, flip: Boolean) =
            hypot(((if (flip) 1 - a.x(i) else a.x(i)) - expected.x(j)) * WIDTH, (a.y(i) - expected.y(j)) * HEIGHT)
        assertEquals(478, actual.size)
        // In a mirror, only the points down the middle of the face keep their numbers.
        val points = if (mirrored) listOf(1, 4, 6, 13, 14) else 0 until 478
        val error = points.map { distance(actual, it, it, mirrored) }.average() / distance(expected, 33, 263, false)
        assertTrue(error < limit, "the landmarks are off by $error")
    }
}

fun direct(vararg values: Float): ByteBuffer =
    ByteBuffer.allocateDirect(4 * values.size).order(ByteOrder.nativeOrder()).apply { asFloatBuffer().put(values) }

fun ByteBuffer.floats(): FloatArray = FloatArray(remaining() / 4).also { asFloatBuffer().get(it) }

fun ByteBuffer.withoutLastByte(): ByteBuffer = duplicate().apply { limit(limit() - 1) }

fun CountDownLatch.awaitOrFail() = assertTrue(await(60, TimeUnit.SECONDS), "timed out")

inline fun <reified T : Throwable> assertThrows(text: String, block: () -> Unit) =
    assertContains(assertFailsWith<T>(block = block).message.orEmpty(), text)

fun assertClosed(block: () -> Unit) = assertThrows<IllegalStateException>("closed", block)
