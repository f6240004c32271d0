package lissom

import kotlin.concurrent.thread
import kotlin.test.Test
import kotlin.test.assertContentEquals
import kotlin.test.assertEquals
import kotlin.test.assertFalse
import kotlin.test.assertIs
import kotlin.test.assertNull
import java.io.File
import java.nio.ByteBuffer
import java.nio.ByteOrder
import java.util.concurrent.CountDownLatch

class InterpreterTest {
    /** Two inputs of shape [-1, 2], and their difference. */
    private fun subtractor() = Interpreter(Fixtures.model("subtract"))

    private fun Runner.subtract(a: FloatArray, b: FloatArray): List<Float> {
        inputs[0].write(a)
        inputs[1].write(b)
        invoke()
        return outputs[0].toFloatArray().asList()
    }

    @Test fun givesLiteRtsResultsForARealModel() {
        val file = Fixtures.file("models/face_landmark.tflite")
        val expected = Fixtures.floats("mesh.output")
        val gpu = RuntimeOptions(backend = Backend.GPU)
        val cases = listOf(
            Model(file) to RuntimeOptions(),
            Model(file.readBytes()) to RuntimeOptions(2),
            Model(file) to gpu,
        )
        for ((model, options) in cases) {
            Interpreter(model, options).use { interpreter ->
                System.gc() // The model's buffer must outlive its last reference in Kotlin.
                assertEquals(options === gpu, interpreter.usesGpu)
                val output = direct(*FloatArray(1404))
                interpreter.run(listOf(direct(*Fixtures.floats("mesh.input"))), listOf(output, null))
                output.floats().forEachIndexed { index, value -> assertEquals(expected[index], value, 0.01f) }
            }
        }
    }

    @Test fun describesItsTensors() {
        subtractor().use {
            assertEquals(DataType.FLOAT32, it.inputs[0].type)
            assertContentEquals(intArrayOf(1, 2), it.inputs[0].shape)
            assertContentEquals(intArrayOf(-1, 2), it.inputs[0].shapeSignature)
            assertEquals(8, it.outputs[0].byteSize)
            assertNull(it.inputs[0].quantization)
        }
        Interpreter(Fixtures.model("dequantize")).use {
            assertEquals(Quantization(listOf(0.5f), listOf(-3), 0), it.inputs[0].quantization)
            it.inputs[0].write(byteArrayOf(-3, 7))
            it.invoke()
            assertContentEquals(floatArrayOf(0f, 5f), it.outputs[0].toFloatArray())
        }
    }

    @Test fun resizesAndSwitchesBetweenItsOwnMemoryAndBuffers() = subtractor().use {
        val result = direct(0f, 0f)
        it.run(listOf(direct(5f, 7f), direct(1f, 2f)), listOf(result))
        assertThrows<IllegalStateException>("buffer that run was given") { it.outputs[0].toFloatArray() }
        assertThrows<IllegalStateException>("buffer that run was given") { it.invoke() }
        assertEquals(listOf(8f, 7f), it.subtract(floatArrayOf(9f, 9f), floatArrayOf(1f, 2f)))
        assertContentEquals(floatArrayOf(4f, 5f), result.floats())

        it.run(listOf(direct(5f, 7f), direct(1f, 2f)), listOf(result))
        it.inputs[0].resize(2, 2)
        assertContentEquals(intArrayOf(2, 2), it.outputs[0].shape)
        val larger = direct(0f, 0f, 0f, 0f)
        it.run(listOf(direct(5f, 7f, 9f, 11f), direct(1f, 2f)), listOf(larger))
        assertContentEquals(floatArrayOf(4f, 5f, 8f, 9f), larger.floats())
    }

    @Test fun takesHeapMisalignedAndSharedBuffers() = subtractor().use {
        fun ByteBuffer.holding(vararg values: Float) =
            order(ByteOrder.nativeOrder()).apply { asFloatBuffer().put(values) }
        val heap = { ByteBuffer.allocate(8) }
        val misaligned = { ByteBuffer.allocateDirect(9).apply { position(1) } }
        for (make in listOf(heap, misaligned, { direct(0f, 0f) })) {
            val (first, output) = List(2) { make().holding(5f, 7f) }
            it.run(listOf(first.asReadOnlyBuffer(), make().holding(1f, 2f)), listOf(output))
            assertContentEquals(floatArrayOf(4f, 5f), output.floats())
            it.run(listOf(first, output), listOf(first))
            assertContentEquals(floatArrayOf(1f, 2f), first.floats())
        }
    }

    @Test fun runsSignatures() = subtractor().use {
        assertEquals(listOf("negate"), it.signatureKeys)
        val negate = it.signature("negate")
        negate.input("x").write(intArrayOf(3))
        negate.invoke()
        assertContentEquals(intArrayOf(-3), negate.output("y").toIntArray())
        assertThrows<IllegalArgumentException>("[negate]") { it.signature("other") }
        assertThrows<IllegalArgumentException>("[x]") { negate.input("z") }
    }

    @Test fun carriesAnyTextThroughStringTensors() = Interpreter(Fixtures.model("gather_strings")).use {
        it.inputs[0].write(listOf("a\u0000b", "\uD83D\uDE00", "é"))
        it.inputs[1].write(longArrayOf(1, 0))
        it.invoke()
        assertEquals(listOf("\uD83D\uDE00", "a\u0000b"), it.outputs[0].toStrings())
        assertThrows<IllegalArgumentException>("not 1 strings") { it.inputs[0].write(listOf("a")) }
    }

    @Test fun refusesWrongArgumentsAndStaysUsable() = subtractor().use {
        val pair = direct(1f, 2f)
        assertThrows<IllegalArgumentException>("8 bytes, not 7") {
            it.run(listOf(pair, pair.withoutLastByte()), listOf(null))
        }
        assertThrows<IllegalArgumentException>("8 bytes, not 4") { it.run(listOf(pair, pair), listOf(direct(0f))) }
        assertThrows<IllegalArgumentException>("8 bytes, not 0") { it.run(listOf(pair, direct()), listOf(null)) }
        assertThrows<IllegalArgumentException>("read-only") {
            it.run(listOf(pair, pair), listOf(pair.asReadOnlyBuffer()))
        }
        assertThrows<IllegalArgumentException>("2 inputs") { it.run(pair, pair) }
        assertThrows<IllegalArgumentException>("8 bytes, not 12") { it.inputs[0].write(FloatArray(3)) }
        assertThrows<IllegalArgumentException>("FLOAT32, not INT32") { it.inputs[0].write(IntArray(2)) }
        assertThrows<IllegalArgumentException>("is an output") { it.outputs[0].resize(1) }
        assertThrows<IllegalArgumentException>("-1") { it.inputs[0].resize(-1, 2) }
        it.inputs[0].resize(3)
        assertThrows<IllegalArgumentException>("SUB") { it.invoke() }
        it.inputs[0].resize(2)
        assertEquals(listOf(2f, 2f), it.subtract(floatArrayOf(3f, 4f), floatArrayOf(1f, 2f)))
    }

    @Test fun namesWhatIsWrongWithAModel() {
        assertThrows<LissomException>("absent \uD83D\uDE00") { Interpreter(Model(File("absent \uD83D\uDE00"))) }
        assertThrows<IllegalArgumentException>("model") { Interpreter(Model(ByteArray(100))) }
        assertThrows<IllegalArgumentException>("") { Interpreter(Model(ByteArray(0))) }
        assertThrows<IllegalArgumentException>("thread count") {
            Interpreter(Fixtures.model("subtract"), RuntimeOptions(0))
        }
    }

    @Test(timeout = 60_000)
    fun cancelsAnInferenceOnAnotherThread() = Interpreter(Fixtures.model("loop_while_false")).use {
        it.inputs[0].write(byteArrayOf(0))
        var ending: Throwable? = null
        val user = thread { ending = runCatching { it.invoke() }.exceptionOrNull() }
        while (user.isAlive) {
            it.cancel()
            user.join(1)
        }
        assertIs<LissomException>(ending)
        it.inputs[0].write(byteArrayOf(1))
        it.invoke()
    }

    @Test fun refusesUseAfterClosing() {
        val interpreter = subtractor()
        val signature = interpreter.signature("negate")
        repeat(2) { interpreter.close() }
        subtractor().use {
            assertClosed { interpreter.invoke() }
            assertClosed { interpreter.cancel() }
            assertClosed { interpreter.resetVariables() }
            assertClosed { interpreter.outputs[0].toFloatArray() }
            assertClosed { signature.run(direct(0f), direct(0f)) }
        }
    }

    @Test fun survivesClosingWhileOtherThreadsInvoke() = repeat(5) {
        val interpreter = Interpreter(Fixtures.model("models/face_landmark"), RuntimeOptions(threads = 2))
        val running = CountDownLatch(2)
        val endings = arrayOfNulls<Throwable>(2)
        val users = List(2) { index ->
            thread {
                endings[index] = runCatching {
                    while (true) interpreter.invoke().also { running.countDown() }
                }.exceptionOrNull()
            }
        }
        running.awaitOrFail()
        interpreter.close()
        users.forEach { it.join(60_000) }
        assertFalse(users.any { it.isAlive })
        endings.forEach { assertIs<IllegalStateException>(it) }
    }
}
