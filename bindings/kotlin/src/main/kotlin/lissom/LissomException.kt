package lissom

/**
 * A missing file, an unsupported op or another failure. A wrong argument or a damaged model gives an
 * [IllegalArgumentException] instead, and use after closing an [IllegalStateException].
 */
public class LissomException(message: String) : RuntimeException(message)
