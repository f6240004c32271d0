package lissom

import java.io.File
import java.io.RandomAccessFile
import java.nio.channels.FileChannel

/**
 * Kotlin's side of bench/kotlin.py. Arguments: a file of RGB frames, their width and height, a model, and
 * a count of repeats. Does the job that each line of input names, and answers with a line.
 */
fun main(arguments: Array<String>) {
    val (width, height, repeats) = listOf(1, 2, 4).map { arguments[it].toInt() }
    val file = RandomAccessFile(arguments[0], "r").channel
    val size = 3L * width * height
    val buffers = (0 until file.size() step size).map { file.map(FileChannel.MapMode.READ_ONLY, it, size) }
    val landmarker = FaceLandmarker()
    val interpreter = Interpreter(Model(File(arguments[3])))
    val (value, input, output) = Triple(floatArrayOf(1f), direct(1f), direct(0f))
    val onBuffers = Interpreter(Model(File(arguments[3])))

    fun writeInvokeRead(): Float {
        interpreter.inputs[0].write(value)
        interpreter.invoke()
        return interpreter.outputs[0].toFloatArray()[0]
    }
    for (job in generateSequence(::readlnOrNull)) {
        val answer = when (job) {
            "frames" -> buffers.sumOf { landmarker.process(Frame(it, width, height, PixelFormat.RGB)).size }
            "invoke" -> repeat(repeats) { interpreter.invoke() }
            "copy" -> repeat(repeats) { writeInvokeRead() }
            "run" -> repeat(repeats) { onBuffers.run(input, output) }
            else -> writeInvokeRead()
        }
        println(answer)
    }
}
