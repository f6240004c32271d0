package lissom

import kotlin.concurrent.thread
import kotlin.test.Test
import kotlin.test.assertContentEquals
import kotlin.test.assertEquals
import kotlin.test.assertFails
import kotlin.test.assertSame
import kotlin.test.assertTrue
import lissom.Fixtures.HEIGHT
import lissom.Fixtures.WIDTH
import org.junit.Assume.assumeTrue
import java.io.File
import java.nio.ByteBuffer
import java.util.concurrent.CopyOnWriteArrayList
import java.util.concurrent.CountDownLatch
import java.util.concurrent.atomic.AtomicInteger

private const val FACES = """
    input_stream: "image"
    output_stream: "landmarks"
    node {
      calculator: "FaceLandmarkFrontCpu"
      input_stream: "IMAGE:image"
      input_side_packet: "WITH_ATTENTION:attention"
      output_stream: "LANDMARKS:landmarks"
      output_stream: "DETECTIONS:detections"
      output_stream: "ROIS_FROM_LANDMARKS:regions"
    }"""
private const val PASS_THROUGH = """
    input_stream: "in"
    node { calculator: "PassThroughCalculator" input_stream: "in" output_stream: "out" }"""

fun <T> GraphRunner.collect(stream: String, type: PacketType<T>): List<T> =
    CopyOnWriteArrayList<T>().also { observe(stream, type) { result, _ -> it += result } }

class GraphRunnerTest {
    private fun faces() = GraphRunner(FACES, GraphOptions(WIDTH, HEIGHT, sidePackets = mapOf("attention" to true)))

    @Test fun givesTypedResultsForEveryFrame() = faces().use { graph ->
        assertEquals(listOf(listOf("image"), listOf("landmarks")), listOf(graph.inputStreams, graph.outputStreams))
        val landmarks = graph.collect("landmarks", PacketType.LANDMARK_LISTS)
        val detections = graph.collect("detections", PacketType.DETECTIONS)
        val regions = graph.collect("regions", PacketType.REGIONS)
        val times = CopyOnWriteArrayList<Long>()
        graph.observe("landmarks", PacketType.LANDMARK_LISTS) { _, timestampUs -> times += timestampUs }
        graph.processFrame(Fixtures.pixels("rgba"), 10)
        val face = landmarks.single().single()
        Fixtures.assertIsThePortrait(face)
        val box = detections.single().single()
        assertTrue(face.x(1) in box.left..box.right && face.y(1) in box.top..box.bottom)
        assertEquals(12, box.keypoints.size)
        assertEquals(face.x(1), regions.single().single().centerX, 0.05f)
        graph.processFrame(Fixtures.blank(), 20)
        graph.finish()
        assertEquals(listOf(1, 0), landmarks.map { it.size })
        assertEquals(listOf(10L, 20L), times)
    }

    @Test fun runsMediaPipesOwnConfig() {
        val root = Fixtures.file("graphs")
        assumeTrue(root.exists())
        val config = File(root, "mediapipe/graphs/face_mesh/face_mesh_desktop_live.pbtxt")
        GraphRunner(config, GraphOptions(roots = listOf(root))).use { graph ->
            val landmarks = graph.collect("multi_face_landmarks", PacketType.LANDMARK_LISTS)
            val pictures = graph.collect("output_video", PacketType.PICTURE)
            graph.processFrame(Fixtures.portrait(), 0)
            Fixtures.assertIsThePortrait(landmarks.single().single())
            assertEquals(WIDTH to HEIGHT, pictures.single().run { width to height })
        }
    }

    @Test fun carriesValues() {
        val cases = listOf(
            PacketType.BOOLEAN to true,
            PacketType.INT to -7,
            PacketType.LONG to Long.MAX_VALUE,
            PacketType.FLOAT to 0.1f,
            PacketType.DOUBLE to 0.1,
            PacketType.STRING to "\uD83D\uDE00\u0000",
        )
        for ((type, value) in cases) {
            GraphRunner(PASS_THROUGH).use { graph ->
                val results = graph.collect("out", type)
                graph.send("in", value, 0)
                graph.finish()
                assertEquals(listOf(value), results)
            }
        }
    }

    @Test fun readsAFrameInPlaceUntilItIsReleased() = GraphRunner(PASS_THROUGH).use { graph ->
        val pixels = ByteBuffer.allocateDirect(4)
        val sent = CountDownLatch(1)
        val pictures = CopyOnWriteArrayList<Picture>()
        val released = AtomicInteger()
        graph.observe("out", PacketType.PICTURE) { picture, _ ->
            sent.awaitOrFail()
            pictures += picture
        }
        repeat(2) { graph.send("in", Frame(pixels, 1, 1), it.toLong()) { released.incrementAndGet() } }
        pixels.put(byteArrayOf(1, 2, 3, -1))
        assertEquals(0, released.get())
        sent.countDown()
        graph.finish()
        assertContentEquals(byteArrayOf(1, 2, 3, -1), pictures[1].rgba.array())
        assertEquals(2, released.get())
    }

    @Test fun givesTensors() {
        val config = """
            input_stream: "in"
            node {
              calculator: "ImageToTensorCalculator" input_stream: "IMAGE:in" output_stream: "TENSORS:out"
              options { [mediapipe.ImageToTensorCalculatorOptions.ext] {
                output_tensor_width: 1 output_tensor_height: 1 output_tensor_float_range { min: 0 max: 255 }
              } }
            }"""
        GraphRunner(config, GraphOptions(1, 1, PixelFormat.BGR)).use { graph ->
            val tensors = graph.collect("out", PacketType.TENSORS)
            graph.processFrame(ByteBuffer.wrap(byteArrayOf(1, 2, 3)), 0)
            assertContentEquals(floatArrayOf(3f, 2f, 1f), tensors.single().single())
        }
    }

    @Test fun namesWhatIsWrong() {
        assertThrows<IllegalArgumentException>("config:1") { GraphRunner("node {{") }
        assertThrows<RuntimeException>("Absent") { GraphRunner("""node { calculator: "Absent" }""") }
        assertThrows<IllegalArgumentException>("attention takes bool, not yes") {
            GraphRunner(FACES, GraphOptions(sidePackets = mapOf("attention" to "yes")))
        }
        faces().use { graph ->
            val pixels = Fixtures.pixels("rgba")
            assertThrows<IllegalArgumentException>("not PacketType.INT") { graph.collect("landmarks", PacketType.INT) }
            assertThrows<RuntimeException>("absent") { graph.collect("absent", PacketType.JSON) }
            val json = graph.collect("regions", PacketType.JSON)
            assertThrows<IllegalArgumentException>("needs 1228800") { graph.processFrame(pixels.withoutLastByte(), 0) }
            assertThrows<IllegalArgumentException>("not 3") { graph.send("image", 3, 0) }
            assertThrows<IllegalStateException>("EGL context") { graph.processFrame(Texture(1), 0) }
            graph.processFrame(pixels, 5)
            val released = AtomicInteger()
            assertThrows<IllegalArgumentException>("5") {
                graph.send("image", Fixtures.blank(), 5) { released.incrementAndGet() }
            }
            assertThrows<IllegalStateException>("before the graph starts") {
                graph.collect("landmarks", PacketType.JSON)
            }
            assertEquals(1, released.get())
            assertTrue("x_center" in json.single())
        }
    }

    @Test fun aListenersExceptionEndsTheRun() = GraphRunner(PASS_THROUGH).use { graph ->
        val error = ArithmeticException("from the listener")
        graph.observe("out", PacketType.JSON) { _, _ -> throw error }
        assertSame(error, assertFails { graph.processFrame(Fixtures.blank(), 0) })
        assertThrows<RuntimeException>("a listener threw") { graph.processFrame(Fixtures.blank(), 1) }
    }

    @Test fun aPacketOfAnotherTypeEndsTheRun() = GraphRunner(PASS_THROUGH).use { graph ->
        graph.collect("out", PacketType.LANDMARKS)
        graph.send("in", 1, 0)
        assertThrows<IllegalArgumentException>("holds int, not PacketType.LANDMARKS") { graph.finish() }
    }

    @Test fun aListenerMayCloseIt() = repeat(20) {
        val graph = GraphRunner(PASS_THROUGH)
        val sent = CountDownLatch(1)
        val released = CountDownLatch(3)
        val calls = AtomicInteger()
        graph.observe("out", PacketType.JSON) { _, _ ->
            sent.awaitOrFail()
            assertThrows<IllegalStateException>("cannot wait") { graph.waitUntilIdle() }
            graph.close()
            calls.incrementAndGet()
        }
        repeat(3) { time -> graph.send("in", Frame(direct(0f), 1, 1), time.toLong(), released::countDown) }
        sent.countDown()
        released.awaitOrFail()
        assertEquals(1, calls.get())
        assertClosed { graph.send("in", 1, 9) }
        graph.close()
    }

    @Test fun closingStopsAThreadThatIsFeedingIt() = repeat(20) {
        val graph = GraphRunner(PASS_THROUGH)
        val results = AtomicInteger()
        val flowing = CountDownLatch(3)
        graph.observe("out", PacketType.JSON) { _, _ -> flowing.countDown().also { results.incrementAndGet() } }
        val frame = Frame(direct(0f), 1, 1)
        val feeder = thread { runCatching { for (time in 0..Long.MAX_VALUE) graph.processFrame(frame, time) } }
        flowing.awaitOrFail()
        graph.close()
        val count = results.get()
        feeder.join()
        assertEquals(count, results.get())
    }

    @Test fun closesWithoutHavingStarted() {
        val graph = faces()
        repeat(2) { graph.close() }
        assertClosed { graph.collect("landmarks", PacketType.JSON) }
        assertClosed { graph.finish() }
    }
}
