package lissom

import android.content.Context
import android.graphics.Bitmap
import android.graphics.BitmapFactory
import android.graphics.ImageFormat
import android.media.CameraImage
import android.media.Image
import kotlin.test.Test
import kotlin.test.assertEquals
import kotlin.test.assertFailsWith
import kotlin.test.assertTrue
import lissom.Fixtures.HEIGHT
import lissom.Fixtures.WIDTH
import lissom.Fixtures.assertIsThePortrait
import lissom.android.model
import lissom.android.setUpLissom
import lissom.android.toFrame
import lissom.android.unpackAssets
import org.junit.runner.RunWith
import org.robolectric.RobolectricTestRunner
import org.robolectric.RuntimeEnvironment
import org.robolectric.annotation.Config
import org.robolectric.annotation.GraphicsMode
import java.io.File
import java.io.FileNotFoundException

/** Robolectric runs Android's own classes and graphics library on the desktop. */
@RunWith(RobolectricTestRunner::class)
@Config(sdk = [35])
@GraphicsMode(GraphicsMode.Mode.NATIVE)
class AndroidTest {
    private val context: Context = RuntimeEnvironment.getApplication()
    private val photo = BitmapFactory.decodeFile(Fixtures.file("models/grace_hopper.jpg").path)

    private fun facesIn(context: Context, bitmap: Bitmap): List<Face> {
        context.setUpLissom()
        return FaceLandmarker(FaceOptions(mode = FaceMode.IMAGE)).use { it.process(bitmap.toFrame()) }
    }

    @Test fun readsBitmaps() {
        assertEquals(Fixtures.pixels("rgba").get(0).toInt() and 255, photo.getPixel(0, 0) shr 16 and 255)
        assertIsThePortrait(facesIn(context, photo).single().landmarks)
        assertIsThePortrait(facesIn(context, photo.copy(Bitmap.Config.RGB_565, false)).single().landmarks)
        photo.recycle()
        assertThrows<IllegalArgumentException>("recycled") { photo.toFrame() }
    }

    @Test fun readsCameraImagesAndClosesThem() {
        var faces = emptyList<Face>()
        fun show(found: List<Face>) {
            faces = found
        }
        val landmarker = LiveFaceLandmarker(FaceOptions()) { found, _ -> show(found) }

        fun onImage(image: Image, rotationDegrees: Int) {
            landmarker.submit(image.toFrame(rotationDegrees), image.timestamp / 1000, onRelease = image::close)
        }

        val image = CameraImage(ImageFormat.YUV_420_888, WIDTH, HEIGHT, Fixtures.pixels("nv21"))
        onImage(image, 0)
        landmarker.use { it.flush() }
        assertIsThePortrait(faces.single().landmarks)
        assertTrue(image.isClosed)
        val jpeg = CameraImage(ImageFormat.JPEG, WIDTH, HEIGHT, Fixtures.pixels("nv21"))
        assertThrows<IllegalArgumentException>("YUV_420_888") { jpeg.toFrame() }
    }

    @Test fun findsModelsInAssets() {
        for (name in listOf("stored.tflite", "compressed.bin")) {
            assertEquals(2, Interpreter(context.assets.model(name)).use { it.inputs.size })
        }
        assertFailsWith<FileNotFoundException> { context.assets.model("absent") }
        assertFailsWith<FileNotFoundException> { context.unpackAssets("absent") }
        repeat(2) { assertEquals("text", File(context.unpackAssets("lissom"), "inner/note.txt").readText()) }
        // The assets hold another model under this name, which shows where it came from.
        context.setUpLissom()
        assertThrows<IllegalArgumentException>("lissom-assets") { FaceLandmarker(FaceOptions(irisPass = true)) }
    }
}
