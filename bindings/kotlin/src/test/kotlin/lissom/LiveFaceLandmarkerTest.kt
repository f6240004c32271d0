package lissom

import kotlin.concurrent.thread
import kotlin.test.Test
import kotlin.test.assertEquals
import kotlin.test.assertFails
import kotlin.test.assertSame
import kotlin.test.assertTrue
import java.util.concurrent.CopyOnWriteArrayList
import java.util.concurrent.CountDownLatch
import java.util.concurrent.atomic.AtomicInteger

class LiveFaceLandmarkerTest {
    private val frame = Fixtures.portrait()
    private val times = CopyOnWriteArrayList<Long>()
    private val entered = CountDownLatch(1)
    private val mayLeave = CountDownLatch(1)
    private lateinit var live: LiveFaceLandmarker

    private fun start(onFaces: (List<Face>) -> Unit): LiveFaceLandmarker {
        live = LiveFaceLandmarker(FaceOptions()) { faces, timestampUs ->
            times += timestampUs
            onFaces(faces)
        }
        return live
    }

    private fun holdUp() {
        entered.countDown()
        mayLeave.awaitOrFail()
    }

    @Test fun keepsTheNewestFrameAndReleasesEachOnce() {
        val released = CopyOnWriteArrayList<Long>()
        start {
            Fixtures.assertIsThePortrait(it.single().landmarks, 0.03)
            holdUp()
        }
        fun submit(time: Long) = live.submit(frame, time) { released += time }
        submit(1)
        entered.awaitOrFail()
        (2L..4L).forEach(::submit)
        assertThrows<IllegalArgumentException>("not after 4") { submit(0) }
        mayLeave.countDown()
        live.flush()
        assertEquals(listOf(1L, 4L), times)
        assertEquals(2, live.droppedFrames)
        repeat(2) { live.close() }
        assertClosed { submit(5) }
        assertEquals((0L..5L).toList(), released.sorted())
    }

    @Test fun throwsAListenersExceptionOnceAndGoesOn() {
        val error = OutOfMemoryError("from the listener")
        start { if (times.size == 1) throw error }.use {
            it.submit(frame, 1)
            assertSame(error, assertFails { it.flush() })
            it.submit(frame, 2) { error("from onRelease") }
            assertThrows<IllegalStateException>("from onRelease") { it.flush() }
            assertEquals(listOf(1L, 2L), times)
        }
    }

    @Test fun aListenerMayCloseItButNotWaitForIt() {
        val released = CountDownLatch(2)
        var refusals = emptyList<String?>()
        start {
            holdUp()
            val waiting = assertFails { live.flush() }
            live.close()
            refusals = listOf(waiting.message, assertFails { live.submit(frame, 9) }.message)
        }
        live.submit(frame, 1, released::countDown)
        entered.awaitOrFail()
        live.submit(frame, 2, released::countDown)
        mayLeave.countDown()
        released.awaitOrFail()
        assertEquals(listOf("the callback cannot wait for its own landmarker", "the object has been closed"), refusals)
        assertEquals(listOf(1L), times)
    }

    @Test fun closingWaitsForTheListener() {
        val finished = AtomicInteger()
        start {
            holdUp()
            finished.incrementAndGet()
        }
        live.submit(frame, 1)
        entered.awaitOrFail()
        val closer = thread { live.close() }
        closer.join(100)
        assertTrue(closer.isAlive)
        mayLeave.countDown()
        closer.join()
        assertEquals(1, finished.get())
    }

    @Test fun onReleaseCannotCallBack() {
        start {}
        live.submit(frame, 1) { live.submit(frame, 2) }
        assertThrows<IllegalStateException>("onRelease cannot") { live.flush() }
        live.close()
    }

    @Test fun oneThatIsNeverClosedLetsTheProgramEnd() {
        start { entered.countDown() }.submit(frame, 1)
        entered.awaitOrFail()
    }
}
