package lissom

/** Read when a landmarker is made. A model that is null comes from [bundle], or else is the default. */
public data class FaceOptions(
    var mode: FaceMode = FaceMode.VIDEO,
    var maxFaces: Int = 1,
    var search: FaceSearch = FaceSearch.SHORT_RANGE,
    /** Chooses the default landmark model: 478 points with refined lips, eyes and irises, or 468. */
    var attention: Boolean = true,
    /** Runs the iris model on each eye after the mesh, which then defaults to the 468-point one. */
    var irisPass: Boolean = false,
    /** The One Euro filter, in video mode. */
    var smoothing: Boolean = true,
    /** For a still point. Lower gives less jitter. */
    var smoothingMinCutoffHz: Float = 0.25f,
    /** Higher gives less lag. */
    var smoothingBeta: Float = 95f,
    var smoothingDerivativeCutoffHz: Float = 1f,
    /** Computed if it is on and its model is loaded. */
    var blendshapes: Boolean = true,
    /** Computed if it is on and there is a [bundle]. */
    var pose: Boolean = true,
    /** The camera's, in pixels of the image. Above 0, faces with irises get a distance. */
    var focalLengthPx: Float = 0f,
    var minDetectionScore: Float = 0.5f,
    var minPresenceScore: Float = 0.5f,
    /** Regions whose intersection over union exceeds this hold the same face. */
    var sameFaceOverlap: Float = 0.5f,
    var runtime: RuntimeOptions = RuntimeOptions(),
    /** Google's `face_landmarker.task`. */
    var bundle: Model? = null,
    var detectorModel: Model? = null,
    var landmarkModel: Model? = null,
    var irisModel: Model? = null,
    var blendshapeModel: Model? = null,
)

public enum class FaceMode {
    /** Frames are unrelated photos. */
    IMAGE,

    /** Faces are tracked, keep their ids and are smoothed. */
    VIDEO,
}

public enum class FaceSearch {
    /** Faces within about 2 m. */
    SHORT_RANGE,

    /** Within about 5 m. */
    FULL_RANGE,

    /** The full-range detector over tiles of several sizes, for group photos. */
    GROUP,
}
