package lissom

import kotlin.math.abs
import kotlin.test.Test
import kotlin.test.assertContentEquals
import kotlin.test.assertEquals
import kotlin.test.assertNotNull
import kotlin.test.assertNull
import kotlin.test.assertTrue
import lissom.Fixtures.HEIGHT
import lissom.Fixtures.WIDTH
import lissom.Fixtures.assertIsThePortrait
import org.junit.Assume.assumeTrue
import java.io.File
import java.nio.ByteBuffer

class FaceLandmarkerTest {
    private fun forPhotos() = FaceLandmarker(FaceOptions(mode = FaceMode.IMAGE))

    @Test fun agreesWithMediaPipeInEachLayout() = forPhotos().use { landmarker ->
        val nv21 = Fixtures.pixels("nv21")
        fun chroma(offset: Int) = Plane(nv21.duplicate().apply { position(WIDTH * HEIGHT + offset) }, WIDTH, 2)
        val frames = listOf(
            Fixtures.portrait(),
            Frame(Fixtures.pixels("rgb"), WIDTH, HEIGHT, PixelFormat.RGB),
            Frame(ByteBuffer.wrap(Fixtures.file("portrait.rgba").readBytes()), WIDTH, HEIGHT),
            Frame(Fixtures.pixels("turned"), HEIGHT, WIDTH, PixelFormat.RGB).oriented(-270),
            Frame(nv21, WIDTH, HEIGHT, PixelFormat.NV21),
            Frame(listOf(Plane(nv21), chroma(1), chroma(0)), WIDTH, HEIGHT, PixelFormat.YUV_420_888),
        )
        frames.forEach { assertIsThePortrait(landmarker.process(it).single().landmarks) }
        val mirrored = landmarker.process(Fixtures.portrait().oriented(0, mirrored = true))
        assertIsThePortrait(mirrored.single().landmarks, 0.05, mirrored = true)
    }

    @Test fun readsDirectBuffersInPlace() = forPhotos().use {
        val pixels = ByteBuffer.allocateDirect(WIDTH * HEIGHT * 4)
        val frame = Frame(pixels, WIDTH, HEIGHT)
        assertEquals(emptyList(), it.process(frame))
        pixels.put(Fixtures.pixels("rgba"))
        assertIsThePortrait(it.process(frame).single().landmarks)
    }

    @Test fun tracksFacesAndKeepsTheirIds() = FaceLandmarker().use {
        val first = it.process(Fixtures.portrait(), 0).single()
        val second = it.process(Fixtures.portrait(), 33_000).single()
        assertEquals(first.nextRegion, second.region)
        assertEquals(listOf(0L, 0L), listOf(first.id, second.id))
        assertIsThePortrait(first.landmarks)
        assertEquals(listOf(null, null, null), listOf(first.blendshapes, first.pose, first.distanceCm))
        assertThrows<IllegalArgumentException>("33000") { it.process(Fixtures.portrait(), 33_000) }
        it.process(Fixtures.blank())
        assertEquals(1, it.process(Fixtures.portrait(), 5_000_000).single().id)
        assertNull(it.gpuFallback)
        it.reset()
        assertEquals(0, it.process(Fixtures.portrait(), 0).single().id)
    }

    @Test fun tracksAndSmoothsAsCppDoesByDefault() = FaceLandmarker().use { landmarker ->
        val rgb = Fixtures.pixels("rgb")
        val actual = (0 until 8).flatMap { top ->
            rgb.position(3 * WIDTH * top)
            landmarker.process(Frame(rgb, WIDTH, 560, PixelFormat.RGB)).single().landmarks.values.asList()
        }
        val expected = Fixtures.floats("sliding.landmarks").asList()
        assertEquals(expected.size, actual.size)
        assertEquals(0f, expected.zip(actual) { a, b -> abs(a - b) }.max(), 1e-5f)
    }

    @Test fun looksWhereItIsTold() = forPhotos().use {
        assertEquals(emptyList(), it.process(Fixtures.portrait(), searchRegion = Region(0.1f, 0.9f, 0.1f, 0.1f)))
        val region = it.process(Fixtures.portrait()).single().nextRegion
        assertEquals(region, it.process(Fixtures.portrait(), faceRegions = listOf(region)).single().region)
    }

    @Test fun passesOnItsOptions() {
        fun faceWith(options: FaceOptions) =
            FaceLandmarker(options).use { it.process(Fixtures.portrait()).firstOrNull() }
        assertEquals(468, faceWith(FaceOptions(attention = false))?.landmarks?.size)
        assertEquals(478, faceWith(FaceOptions(attention = false, irisPass = true))?.landmarks?.size)
        val plain = Model(Fixtures.file("models/face_landmark.tflite").readBytes())
        assertEquals(468, faceWith(FaceOptions(landmarkModel = plain))?.landmarks?.size)
        assertNull(faceWith(FaceOptions(minDetectionScore = 1f)))
        assertIsThePortrait(faceWith(FaceOptions(search = FaceSearch.FULL_RANGE))!!.landmarks, 0.05)
        val (near, far) = listOf(500f, 1000f).map { faceWith(FaceOptions(focalLengthPx = it))!!.distanceCm!! }
        assertEquals(2f, far / near, 0.1f)
        assertThrows<IllegalArgumentException>("number of faces") { FaceLandmarker(FaceOptions(maxFaces = 0)) }
        assertThrows<LissomException>("absent.task") {
            FaceLandmarker(FaceOptions(bundle = Model(File("absent.task"))))
        }
    }

    @Test fun givesBlendshapesAndPoseFromABundle() {
        val file = Fixtures.file("face_landmarker.task")
        assumeTrue(file.exists())
        for (bundle in listOf(Model(file), Model(file.readBytes()))) {
            val face = FaceLandmarker(FaceOptions(bundle = bundle)).use { it.process(Fixtures.portrait()).single() }
            val scores = FaceMesh.blendshapeNames.zip(assertNotNull(face.blendshapes).asList()).toMap()
            assertEquals(52, scores.size)
            assertTrue(scores.getValue("jawOpen") < 0.2f)
            val pose = assertNotNull(face.pose)
            assertTrue(abs(pose.yawDegrees) < 20)
            // Column by column: the last row is (0, 0, 0, 1), and the face is in front of the camera.
            assertContentEquals(floatArrayOf(0f, 0f, 0f, 1f), FloatArray(4) { pose.transform[4 * it + 3] })
            assertTrue(pose.transform[14] < -10)
        }
    }

    @Test fun saysWhyItDeclinesASoftwareGpu() {
        FaceLandmarker(FaceOptions(runtime = RuntimeOptions(backend = Backend.GPU_PREFERRED))).use {
            assertNotNull(it.gpuFallback)
        }
    }

    @Test fun describesTheMesh() {
        assertEquals("_neutral", FaceMesh.blendshapeNames[0])
        assertEquals(setOf(474, 475, 476, 477), FaceMesh.connections(FacePart.LEFT_IRIS).toSet())
        assertEquals((0 until 468).toSet(), FaceMesh.triangles().toSet())
    }

    @Test fun refusesBadFramesAndStaysUsable() = forPhotos().use { landmarker ->
        fun refuses(text: String, frame: Frame) =
            assertThrows<IllegalArgumentException>(text) { landmarker.process(frame) }
        val rgba = Fixtures.pixels("rgba")
        refuses("1228799 bytes, but 512x600 RGBA needs 1228800", Frame(rgba.withoutLastByte(), WIDTH, HEIGHT))
        refuses("needs 460800", Frame(Fixtures.pixels("nv21").withoutLastByte(), WIDTH, HEIGHT, PixelFormat.NV21))
        refuses("needs", Frame(rgba, WIDTH, HEIGHT, rowStride = 4 * WIDTH + 4))
        refuses("needs", Frame(listOf(Plane(rgba), Plane(rgba), Plane(direct(0f))), WIDTH, HEIGHT, PixelFormat.I420))
        refuses("3 planes, not 2", Frame(listOf(Plane(rgba), Plane(rgba)), WIDTH, HEIGHT, PixelFormat.I420))
        refuses("rewind", Frame(rgba.duplicate().apply { position(limit()) }, WIDTH, HEIGHT))
        refuses("-1", Frame(rgba, -1, HEIGHT))
        val huge = Frame(rgba, Int.MAX_VALUE, Int.MAX_VALUE, PixelFormat.NV12)
        assertThrows<LissomException>("too large") { landmarker.process(huge) }
        assertThrows<IllegalArgumentException>("multiple of 90") { Fixtures.portrait().oriented(45) }
        assertIsThePortrait(landmarker.process(Fixtures.portrait()).single().landmarks)
    }

    @Test fun refusesUseAfterClosing() {
        val landmarker = FaceLandmarker()
        val face = landmarker.process(Fixtures.portrait()).single()
        repeat(2) { landmarker.close() }
        assertClosed { landmarker.process(Fixtures.portrait()) }
        assertClosed { landmarker.reset() }
        assertIsThePortrait(face.landmarks)
    }
}
