package lissom

/** What a stream carries, and so what its listener gets. */
public class PacketType<T> private constructor(internal val name: String, internal val absent: T? = null) {
    override fun toString(): String = name

    public companion object {
        @JvmField public val BOOLEAN: PacketType<Boolean> = PacketType("BOOLEAN")

        @JvmField public val INT: PacketType<Int> = PacketType("INT")

        @JvmField public val LONG: PacketType<Long> = PacketType("LONG")

        @JvmField public val FLOAT: PacketType<Float> = PacketType("FLOAT")

        @JvmField public val DOUBLE: PacketType<Double> = PacketType("DOUBLE")

        @JvmField public val STRING: PacketType<String> = PacketType("STRING")

        /** A `NormalizedLandmarkList`, or a `LandmarkList` in its own units. */
        @JvmField public val LANDMARKS: PacketType<Landmarks> = PacketType("LANDMARKS")

        @JvmField public val LANDMARK_LISTS: PacketType<List<Landmarks>> = PacketType("LANDMARK_LISTS", emptyList())

        @JvmField public val DETECTION: PacketType<Detection> = PacketType("DETECTION")

        @JvmField public val DETECTIONS: PacketType<List<Detection>> = PacketType("DETECTIONS", emptyList())

        /** A `NormalizedRect`. */
        @JvmField public val REGION: PacketType<Region> = PacketType("REGION")

        @JvmField public val REGIONS: PacketType<List<Region>> = PacketType("REGIONS", emptyList())

        /** The values of float32 tensors. */
        @JvmField public val TENSORS: PacketType<List<FloatArray>> = PacketType("TENSORS", emptyList())

        /** An `Image`, `ImageFrame` or `GpuBuffer`. */
        @JvmField public val PICTURE: PacketType<Picture> = PacketType("PICTURE")

        /** Any of these and more, protobuf messages included, as `lissom graph run --print` writes it. */
        @JvmField public val JSON: PacketType<String> = PacketType("JSON")
    }
}
