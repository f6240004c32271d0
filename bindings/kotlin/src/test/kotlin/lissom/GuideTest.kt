package lissom

import kotlin.test.Test
import kotlin.test.assertContentEquals
import kotlin.test.assertEquals
import java.io.File
import java.nio.ByteBuffer

/** The examples of docs/android.md, apart from those in AndroidTest and JavaTest. */
class GuideTest {
    private val width = Fixtures.WIDTH
    private val height = Fixtures.HEIGHT
    private val rgba = Fixtures.pixels("rgba")
    private val drawn = mutableListOf<Landmarks>()

    private fun draw(landmarks: Landmarks) = drawn.add(landmarks)

    @Test fun faces() {
        val timestampUs = 0L
        FaceLandmarker(FaceOptions(maxFaces = 2)).use { landmarker ->
            val frame = Frame(rgba, width, height, PixelFormat.RGBA)
            for (face in landmarker.process(frame, timestampUs)) draw(face.landmarks)
        }
        Fixtures.assertIsThePortrait(drawn.single())
    }

    @Test fun textures() = AppContext().use {
        val textureId = it.upload(rgba)
        val options = FaceOptions(runtime = RuntimeOptions(backend = Backend.GPU_PREFERRED))
        FaceLandmarker(options).use { landmarker ->
            for (face in landmarker.process(Frame(Texture(textureId), width, height))) draw(face.landmarks)
        }
        Fixtures.assertIsThePortrait(drawn.single())
    }

    private fun predict(file: File, values: FloatArray): FloatArray =
        Interpreter(Model(file), RuntimeOptions(threads = 2)).use { interpreter ->
            interpreter.inputs[0].write(values)
            interpreter.invoke()
            interpreter.outputs[0].toFloatArray()
        }

    @Test fun models() {
        val result = predict(Fixtures.file("models/face_landmark.tflite"), Fixtures.floats("mesh.input"))
        assertEquals(Fixtures.floats("mesh.output")[0], result[0], 0.01f)
        val input = ByteBuffer.allocateDirect(2).put(0, 7)
        val output = direct(0f, 0f)
        Interpreter(Fixtures.model("dequantize")).use { interpreter -> interpreter.run(input, output) }
        assertContentEquals(floatArrayOf(5f, 1.5f), output.floats())
    }

    @Test fun graphs() {
        val config = """
            input_stream: "image"
            node {
              calculator: "FaceLandmarkFrontCpu"
              input_stream: "IMAGE:image"
              input_side_packet: "WITH_ATTENTION:irises"
              output_stream: "LANDMARKS:faces"
            }"""
        val options = GraphOptions(frameWidth = width, frameHeight = height, sidePackets = mapOf("irises" to true))
        GraphRunner(config, options).use { graph ->
            graph.observe("faces", PacketType.LANDMARK_LISTS) { faces, _ -> faces.forEach(::draw) }
            graph.processFrame(rgba, timestampUs = 0)
        }
        Fixtures.assertIsThePortrait(drawn.single())
    }
}
