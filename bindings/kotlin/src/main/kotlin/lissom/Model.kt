package lissom

import java.io.File
import java.nio.ByteBuffer

/** Where a `.tflite` model or a `.task` bundle is. It is read and checked when it is used. */
public class Model private constructor(private val file: File?, private val buffer: ByteBuffer?) {
    /** The file is mapped into memory. Replace it by renaming, not by rewriting it in place. */
    public constructor(file: File) : this(file.absoluteFile, null)

    /** The remaining bytes. A direct buffer is used in place, so they must not change. */
    public constructor(buffer: ByteBuffer) : this(null, buffer.remainingDirect())

    public constructor(bytes: ByteArray) : this(ByteBuffer.wrap(bytes))
}
