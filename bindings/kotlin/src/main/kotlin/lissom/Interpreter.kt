package lissom

import java.nio.ByteBuffer

/** Runs a `.tflite` model. Calls from several threads take turns. */
public class Interpreter private constructor(private val handle: Long, private val entries: List<EntryPoint>) :
    Runner(handle, entries.first()),
    AutoCloseable {
    private constructor(handle: Long) : this(handle, Native.interpreterDescribe<List<EntryPoint>>(handle))

    @JvmOverloads
    public constructor(model: Model, options: RuntimeOptions = RuntimeOptions()) :
        this(Native.interpreterCreate(model, options))

    public val signatureKeys: List<String> = entries.drop(1).map { it.key }

    /** False if [Backend.GPU_PREFERRED] found no GPU. */
    public val usesGpu: Boolean
        @JvmName("usesGpu")
        get() = Native.interpreterUsesGpu(handle)

    /** One of the model's named entry points. It lasts as long as the interpreter. */
    public fun signature(key: String): Runner {
        require(key in signatureKeys) { "the model has no signature '$key'; it has $signatureKeys" }
        return Runner(handle, entries[1 + signatureKeys.indexOf(key)])
    }

    /** Sets the state that the model keeps between inferences back to its initial value. */
    public fun resetVariables(): Unit = Native.interpreterResetVariables(handle)

    /** Makes an inference on another thread throw before its next op, or run of fused ops. */
    public fun cancel(): Unit = Native.interpreterCancel(handle)

    /** An inference in progress on another thread still finishes. Closing again does nothing. */
    override fun close(): Unit = Native.close(handle)
}

/**
 * A model's main graph, or one of its signatures. Either [Tensor.write] the inputs, [invoke] and read
 * the outputs, or [run] on buffers of your own.
 */
public open class Runner internal constructor(private val handle: Long, entry: EntryPoint) {
    private val graph = entry.graph
    public val inputs: List<Tensor> = entry.inputs.map { Tensor(handle, graph, it, isInput = true) }
    public val outputs: List<Tensor> = entry.outputs.map { Tensor(handle, graph, it, isInput = false) }

    public fun input(name: String): Tensor = inputs.named(name)

    public fun output(name: String): Tensor = outputs.named(name)

    public fun invoke(): Unit = Native.interpreterInvoke(handle, graph)

    /** For a model with one input and one output. */
    public fun run(input: ByteBuffer, output: ByteBuffer): Unit = run(listOf(input), listOf(output))

    /**
     * Runs on the remaining bytes of each buffer, which must be exactly its tensor's, in the machine's
     * byte order. Positions do not move. Direct buffers are read and written in place.
     *
     * An output whose buffer is null stays in its [Tensor], which suits one whose size is not known yet.
     */
    public fun run(inputs: List<ByteBuffer>, outputs: List<ByteBuffer?>) {
        require(inputs.size == this.inputs.size && outputs.size == this.outputs.size) {
            "the model has ${this.inputs.size} inputs and ${this.outputs.size} outputs, " +
                "not ${inputs.size} and ${outputs.size}"
        }
        val filled = outputs.filterNotNull()
        require(filled.none { it.isReadOnly }) { "an output buffer is read-only" }
        val tensors = this.inputs + this.outputs.filterIndexed { index, _ -> outputs[index] != null }
        val direct = (inputs + filled).map { it.remainingDirect() }
        Native.interpreterRun(
            handle,
            graph,
            IntArray(tensors.size) {
                tensors[it].index
            },
            direct.toTypedArray(),
            inputs.size,
        )
        filled.forEachIndexed { index, output ->
            if (!output.isDirect) output.duplicate().put(direct[inputs.size + index])
        }
    }

    private fun List<Tensor>.named(name: String): Tensor =
        requireNotNull(find { it.name == name }) { "there is no '$name' among ${map { it.name }}" }
}

internal class EntryPoint(val key: String, val graph: Int, val inputs: List<Port>, val outputs: List<Port>)
