package lissom

/** An input or output of a [Runner]. Its values are copied in and out, and row-major. */
public class Tensor internal constructor(
    private val handle: Long,
    private val graph: Int,
    private val port: Port,
    private val isInput: Boolean,
) {
    internal val index: Int get() = port.index
    public val name: String get() = port.name
    public val type: DataType = DataType.entries[port.type]

    /** Null unless the tensor is quantised. */
    public val quantization: Quantization? =
        if (port.scales.isEmpty()) null else Quantization(port.scales.asList(), port.zeroPoints.asList(), port.axis)

    /** The shape in the file, with -1 on the axes that are meant to be resized. */
    public val shapeSignature: IntArray get() = port.shapeSignature.copyOf()
    public val shape: IntArray get() = measure().let { it.copyOfRange(1, it.size) }
    public val byteSize: Int get() = measure()[0]

    /** A new shape discards the values of all tensors, so resize every input before writing any. */
    public fun resize(vararg shape: Int) {
        requireInput()
        Native.tensorResize(handle, graph, index, shape)
    }

    public fun write(values: FloatArray): Unit = write(values, values.size, 4, DataType.FLOAT32)

    public fun write(values: IntArray): Unit = write(values, values.size, 4, DataType.INT32)

    public fun write(values: LongArray): Unit = write(values, values.size, 8, DataType.INT64)

    /** The raw bytes of any type but strings. */
    public fun write(bytes: ByteArray): Unit = write(bytes, bytes.size, 1, rawType())

    public fun write(strings: List<String>) {
        requireInput()
        requireType(DataType.STRING)
        Native.tensorWriteStrings(handle, graph, index, strings.toTypedArray())
    }

    public fun toFloatArray(): FloatArray = read(4, DataType.FLOAT32, ::FloatArray)

    public fun toIntArray(): IntArray = read(4, DataType.INT32, ::IntArray)

    public fun toLongArray(): LongArray = read(8, DataType.INT64, ::LongArray)

    /** The raw bytes of any type but strings. */
    public fun toByteArray(): ByteArray = read(1, rawType(), ::ByteArray)

    public fun toStrings(): List<String> {
        requireType(DataType.STRING)
        return Native.tensorReadStrings(handle, graph, index)
    }

    override fun toString(): String = "$name: $type ${port.shapeSignature.contentToString()}"

    private fun measure(): IntArray = Native.tensorMeasure(handle, graph, index)

    private fun requireInput() = require(isInput) { "'$name' is an output" }

    private fun requireType(wanted: DataType) = require(type == wanted) { "'$name' holds $type, not $wanted" }

    private fun rawType(): DataType = if (type == DataType.STRING) DataType.UINT8 else type

    private fun write(array: Any, count: Int, bytesEach: Int, wanted: DataType) {
        requireInput()
        requireType(wanted)
        Native.tensorWrite(handle, graph, index, array, count.toLong() * bytesEach)
    }

    private fun <T : Any> read(bytesEach: Int, wanted: DataType, newArray: (Int) -> T): T {
        requireType(wanted)
        val count = byteSize / bytesEach
        return newArray(count).also { Native.tensorRead(handle, graph, index, it, count.toLong() * bytesEach) }
    }
}

/** real = scale * (stored - zeroPoint), with one pair for the tensor or one for each index along [axis]. */
public data class Quantization(val scales: List<Float>, val zeroPoints: List<Int>, val axis: Int)

/** In the order of the file format. */
public enum class DataType {
    FLOAT32,
    FLOAT16,
    INT32,
    UINT8,
    INT64,
    STRING,
    BOOL,
    INT16,
    COMPLEX64,
    INT8,
    FLOAT64,
    COMPLEX128,
    UINT64,
    RESOURCE,
    VARIANT,
    UINT32,
    UINT16,
    INT4,
    BFLOAT16,
    INT2,
    UINT4,
}

internal class Port(
    val name: String,
    val index: Int,
    val type: Int,
    val shapeSignature: IntArray,
    val scales: FloatArray,
    val zeroPoints: IntArray,
    val axis: Int,
)
