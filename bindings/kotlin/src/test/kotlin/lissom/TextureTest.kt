package lissom

import com.sun.jna.NativeLibrary
import com.sun.jna.Pointer
import kotlin.test.AfterTest
import kotlin.test.Test
import kotlin.test.assertEquals
import lissom.Fixtures.HEIGHT
import lissom.Fixtures.WIDTH
import lissom.Fixtures.assertIsThePortrait
import java.nio.ByteBuffer
import java.util.concurrent.atomic.AtomicInteger

/** An app's own GL context on the calling thread, from Mesa's surfaceless EGL. */
class AppContext : AutoCloseable {
    private val egl = NativeLibrary.getInstance("libEGL.so.1")
    private val gl = NativeLibrary.getInstance("libGLESv2.so.2")
    private val display = egl("eglGetPlatformDisplay", PLATFORM_SURFACELESS, null, null)

    init {
        egl("eglInitialize", display, null, null)
        val context = egl("eglCreateContext", display, null, null, intArrayOf(MAJOR_VERSION, 3, MINOR_VERSION, 1, NONE))
        egl("eglMakeCurrent", display, null, null, checkNotNull(context) { "there is no OpenGL ES 3.1" })
    }

    fun upload(rgba: ByteBuffer): Int {
        val id = IntArray(1).also { gl("glGenTextures", 1, it) }[0]
        gl("glBindTexture", TEXTURE_2D, id)
        gl("glTexImage2D", TEXTURE_2D, 0, RGBA, WIDTH, HEIGHT, 0, RGBA, UNSIGNED_BYTE, rgba)
        return id
    }

    override fun close() {
        egl("eglMakeCurrent", display, null, null, null)
    }

    private fun egl(name: String, vararg arguments: Any?): Pointer? = egl.getFunction(name).invokePointer(arguments)

    private fun gl(name: String, vararg arguments: Any?) = gl.getFunction(name).invokeVoid(arguments)

    private companion object {
        const val PLATFORM_SURFACELESS = 0x31DD
        const val MAJOR_VERSION = 0x3098
        const val MINOR_VERSION = 0x30FB
        const val NONE = 0x3038
        const val TEXTURE_2D = 0x0DE1
        const val RGBA = 0x1908
        const val UNSIGNED_BYTE = 0x1401
    }
}

class TextureTest {
    private val context = AppContext()
    private val id = context.upload(Fixtures.pixels("rgba"))

    @AfterTest fun leaveContext() = context.close()

    @Test fun aLandmarkerReadsATextureOnEitherBackend() {
        for (backend in listOf(Backend.CPU, Backend.GPU)) {
            FaceLandmarker(FaceOptions(mode = FaceMode.IMAGE, runtime = RuntimeOptions(backend = backend))).use {
                assertIsThePortrait(it.process(Frame(Texture(id), WIDTH, HEIGHT)).single().landmarks)
                // From the image's bottom left corner to the right of the last row.
                val matrix = floatArrayOf(-1f, 0f, 0f, 0f, 0f, -1f, 0f, 0f, 0f, 0f, 1f, 0f, 1f, 1f, 0f, 1f)
                val mirrored = it.process(Frame(Texture(id, matrix = matrix), WIDTH, HEIGHT))
                assertIsThePortrait(mirrored.single().landmarks, 0.05, mirrored = true)
                assertThrows<IllegalArgumentException>("texture") { it.process(Frame(Texture(999), WIDTH, HEIGHT)) }
            }
        }
    }

    @Test fun aGraphTakesTexturesAsGpuBuffersOrFrames() {
        val mesh = """node { calculator: "FaceLandmarkFrontGpu" input_stream: "IMAGE:image"
            input_side_packet: "WITH_ATTENTION:attention" output_stream: "LANDMARKS:landmarks" }"""
        val viaFrames = """input_stream: "texture"
            node { calculator: "GlTextureFrameCalculator" input_stream: "TEXTURE:texture" output_stream: "IMAGE_GPU:image" }"""
        for (input in listOf("""input_stream: "image"""", viaFrames)) {
            val options = GraphOptions(WIDTH, HEIGHT, sidePackets = mapOf("attention" to true))
            GraphRunner("$input $mesh", options).use { graph ->
                val landmarks = graph.collect("landmarks", PacketType.LANDMARK_LISTS)
                val pictures = graph.collect("image", PacketType.PICTURE)
                graph.processFrame(Texture(id), 0)
                assertIsThePortrait(landmarks.single().single())
                assertEquals(Fixtures.pixels("rgba"), pictures.single().rgba)
                val released = AtomicInteger()
                graph.send(graph.inputStreams[0], Frame(Texture(id), WIDTH, HEIGHT), 1) { released.incrementAndGet() }
                graph.finish()
                assertEquals(listOf(2, 1), listOf(landmarks.size, released.get()))
            }
        }
    }
}
