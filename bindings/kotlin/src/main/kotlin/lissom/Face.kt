package lissom

public class Face internal constructor(
    /** Counts from 0. In video mode a face keeps its id while it is tracked. */
    public val id: Long,
    /** How sure the landmark model is that this is a face, from 0 to 1. */
    public val score: Float,
    /** 478 points, or 468 without irises. */
    public val landmarks: Landmarks,
    /** From 0 to 1, in the order of [FaceMesh.blendshapeNames]. Null without a blendshape model. */
    public val blendshapes: FloatArray?,
    /** Null without a bundle. */
    public val pose: FacePose?,
    distanceCm: Float,
    /** Where the landmark model looked. */
    public val region: Region,
    /** Where it will look in the next frame. */
    public val nextRegion: Region,
) {
    /** From the camera to the eyes. Needs irises and [FaceOptions.focalLengthPx]. */
    public val distanceCm: Float? = distanceCm.takeUnless { it.isNaN() }
}

/** Positive angles turn the face to the image's right, tip it down, and tilt it anticlockwise. */
public class FacePose internal constructor(
    rows: FloatArray,
    public val yawDegrees: Float,
    public val pitchDegrees: Float,
    public val rollDegrees: Float,
) {
    /**
     * From the canonical face to the camera, in centimetres. Column by column, as in `android.opengl.Matrix`
     * and MediaPipe's Java API, so the translation is in elements 12 to 14.
     */
    public val transform: FloatArray = FloatArray(16) { rows[it % 4 * 4 + it / 4] }
}

/** What is the same for every face. */
public object FaceMesh {
    /** MediaPipe's 52 names: `_neutral`, `browDownLeft` and so on. */
    @JvmStatic
    public val blendshapeNames: List<String> by lazy { Native.faceBlendshapeNames<List<String>>().toList() }

    /** The two landmarks of each line in turn. */
    @JvmStatic
    public fun connections(part: FacePart): IntArray = Native.faceConnections(part.ordinal)

    /** The three landmarks of each triangle in turn, anticlockwise as seen from the front. */
    @JvmStatic
    public fun triangles(): IntArray = Native.faceTriangles()
}

/** Left and right are the person's own. */
public enum class FacePart {
    TESSELLATION,
    OVAL,
    LIPS,
    LEFT_EYE,
    LEFT_EYEBROW,
    LEFT_IRIS,
    RIGHT_EYE,
    RIGHT_EYEBROW,
    RIGHT_IRIS,
}
