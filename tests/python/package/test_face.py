"""lissom.FaceLandmarker and its live form: arrays in, arrays out, and every option passed on."""

import pickle
import threading
import tracemalloc
import weakref

import lissom
import numpy as np
import PIL.Image
import pytest
from support.command import face as command
from support.paths import CORPUS, MODELS, needs_corpus

from bench.faces import landmark_errors, read_rgb, to_yuv

BUNDLE = CORPUS / "models" / "face_landmarker.task"


@pytest.fixture(scope="module")
def landmarks():
    landmarker = lissom.FaceLandmarker(mode="image", attention=False)

    def find(image):
        (face,) = landmarker.process(image)
        return face.landmarks

    return find


def allocated_by(call):
    """The most that Python and NumPy allocated at once, in bytes."""
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_gives_what_the_command_gives(portrait, tmp_path):
    path = tmp_path / "portrait.bmp"
    PIL.Image.fromarray(portrait).save(path)
    (expected,) = command(path)[0]["faces"]
    landmarker = lissom.FaceLandmarker()
    (face,) = landmarker.process(portrait)
    assert landmarker.process(np.zeros_like(portrait)) == []
    assert (face.landmarks.dtype, face.landmarks.shape) == (np.float32, (478, 3))
    np.testing.assert_allclose(face.landmarks, expected["landmarks"], atol=1e-5)
    assert face.score == pytest.approx(expected["score"], abs=1e-5)
    assert (face.id, face.blendshapes, face.pose, face.distance_cm) == (0, None, None, None)


def padded(rgb):
    return np.pad(rgb, ((3, 5), (7, 2), (1, 1)))[3:-5, 7:-2, 1:-1]


def stored_as(transform, inverse):
    return lambda rgb: inverse(transform(rgb).copy())


def rgba(rgb):
    return np.dstack([rgb, np.full(rgb.shape[:2], 9, np.uint8)])


def turned(turns):
    return stored_as(lambda a: np.rot90(a, turns), lambda a: np.rot90(a, -turns))


def reversed_on(*axes):
    return stored_as(lambda a: np.flip(a, axes), lambda a: np.flip(a, axes))


# Each gives the same picture, laid out otherwise.
VIEWS = {
    "window": padded,
    "every other pixel": lambda rgb: rgb.repeat(2, 0).repeat(2, 1)[::2, ::2],
    "bottom up": reversed_on(0),
    "right to left": reversed_on(1),
    "from BGR": reversed_on(2),
    "all reversed": reversed_on(0, 1, 2),
    "turned left": turned(1),
    "turned right": turned(-1),
    "transposed": stored_as(lambda a: a.swapaxes(0, 1), lambda a: a.swapaxes(0, 1)),
    "transposed and reversed": lambda rgb: np.flip(np.flip(rgb).swapaxes(0, 1).copy()).swapaxes(
        0, 1
    ),
    "RGBA": rgba,
    "RGBA without alpha": lambda rgb: rgba(rgb)[..., :3],
    "from BGRA": lambda rgb: rgba(rgb[..., ::-1])[..., 2::-1],
    "from ABGR": lambda rgb: reversed_on(2)(rgba(rgb)),
    "named BGR": lambda rgb: lissom.Image(rgb[..., ::-1].copy(), "bgr"),
    "named BGR over RGB": lambda rgb: lissom.Image(rgb[..., ::-1], "bgr"),
}


@pytest.mark.parametrize("make", VIEWS.values(), ids=VIEWS)
def test_reads_strided_views_in_place(make, portrait, landmarks):
    view = make(portrait)
    np.testing.assert_allclose(landmarks(view), landmarks(portrait), atol=1e-4)
    assert allocated_by(lambda: landmarks(view)) < portrait.nbytes / 20


@pytest.mark.parametrize("layout", ["window", "right to left", "turned left", "transposed"])
@pytest.mark.parametrize(("rotation", "mirrored"), [(90, False), (-90, True), (180, True)])
def test_adds_a_stated_turn_to_that_of_the_strides(layout, rotation, mirrored, portrait, landmarks):
    stored = np.rot90(portrait[:, ::-1] if mirrored else portrait, rotation // 90)
    image = lissom.Image(VIEWS[layout](stored), rotation=rotation, mirrored=mirrored)
    np.testing.assert_allclose(landmarks(image), landmarks(portrait), atol=1e-4)


def test_copies_only_what_it_must(portrait, landmarks):
    planar = portrait.transpose(2, 0, 1).copy().transpose(1, 2, 0)
    np.testing.assert_array_equal(landmarks(planar), landmarks(portrait))
    assert allocated_by(lambda: landmarks(planar)) >= portrait.nbytes

    green = portrait[..., 1]
    np.testing.assert_array_equal(landmarks(green), landmarks(green.copy()))
    assert allocated_by(lambda: landmarks(green)) < green.nbytes / 10
    np.testing.assert_allclose(
        landmarks(np.broadcast_to(green[..., None], portrait.shape)), landmarks(green), atol=1e-4
    )


@pytest.mark.parametrize("shape", [(1, 1), (1, 9, 3), (9, 1, 4), (2, 2, 1)])
def test_takes_tiny_and_repeating_images(shape):
    landmarker = lissom.FaceLandmarker(attention=False)
    assert landmarker.process(np.zeros(shape, np.uint8)) == []
    assert landmarker.process(np.broadcast_to(np.uint8(7), shape)) == []


def test_takes_yuv(portrait, landmarks):
    y, uv = to_yuv(portrait)
    forms = [
        ((y, uv), "nv12"),
        ((y, uv[..., ::-1]), "nv21"),
        ((y, uv[..., 0], uv[..., 1]), "i420"),
        (np.vstack([y, uv.reshape(-1, 512)]), "nv12"),
        (np.vstack([y, uv.transpose(2, 0, 1).reshape(-1, 512)]), "i420"),
    ]
    first, *rest = (landmarks(lissom.Image(*form, yuv_range="full")) for form in forms)
    assert landmark_errors(first, landmarks(portrait), 512, 600)[0] < 0.005
    for points in rest:
        np.testing.assert_allclose(points, first, atol=1e-5)
    for other in {"yuv_range": "limited"}, {"yuv_range": "full", "yuv_matrix": "bt709"}:
        assert not np.array_equal(landmarks(lissom.Image(*forms[0], **other)), first)


GRAY = np.zeros((6, 4), np.uint8)


@pytest.mark.parametrize(
    ("image", "error", "message"),
    [
        (None, TypeError, "uint8, not NoneType"),
        ("photo.jpg", TypeError, "uint8, not str"),
        (np.zeros((4, 4, 3)), TypeError, "uint8, not float64"),
        (np.zeros((4, 4, 2), np.uint8), ValueError, r"not \[4, 4, 2\]"),
        (np.zeros((1, 4, 4, 3), np.uint8), ValueError, "two or three axes"),
        (np.zeros((0, 4, 3), np.uint8), ValueError, "empty"),
        (np.broadcast_to(np.uint8(0), (2**33, 4, 3)), ValueError, "too large"),
        (PIL.Image.new("P", (4, 4)), ValueError, "mode P; pass image.convert"),
        (PIL.Image.new("CMYK", (4, 4)), ValueError, "mode CMYK"),
        (lissom.Image(GRAY, "rgb"), ValueError, "is not RGB"),
        (lissom.Image(GRAY, "yuyv"), ValueError, "format must be one of"),
        (lissom.Image(GRAY, rotation=45), ValueError, "multiple of 90"),
        (lissom.Image(GRAY[:5], "nv12"), ValueError, "height \\* 3 / 2"),
        (lissom.Image((GRAY, GRAY), "nv12"), ValueError, r"plane 1 must have the shape \[3, 2, 2"),
        (lissom.Image((GRAY, GRAY), "i420"), ValueError, "3 planes, not 2"),
        (lissom.Image((GRAY, GRAY)), ValueError, "1 planes, not 2"),
    ],
)
def test_refuses_a_bad_image(image, error, message, landmarks):
    with pytest.raises(error, match=message):
        landmarks(image)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"num_faces": 2}, TypeError, "unexpected keyword argument 'num_faces'"),
        ({"max_faces": 1.5}, TypeError, "max_faces must be an integer"),
        ({"max_faces": 2**40}, ValueError, "max_faces must be in range"),
        ({"max_faces": 0}, ValueError, "number of faces"),
        ({"attention": "no"}, TypeError, "attention must be a bool"),
        ({"mode": "live"}, ValueError, "mode must be one of 'image', 'video', not 'live'"),
        ({"threads": -1}, ValueError, "thread count"),
        ({"same_face_overlap": 7}, ValueError, "overlap"),
        ({"smoothing_beta": -1}, ValueError, "beta"),
        ({"landmark_model": "missing.tflite"}, FileNotFoundError, "missing.tflite"),
        ({"detector_model": b"not a model"}, ValueError, "detector_model"),
        ({"bundle": 5}, TypeError, "a path or bytes, not int"),
        ({"bundle": b"not a bundle"}, ValueError, "bundle"),
    ],
)
def test_refuses_a_bad_option(options, error, message):
    with pytest.raises(error, match=message):
        lissom.FaceLandmarker(**options)


def test_reads_every_listed_option():
    lissom.FaceLandmarker(**dict.fromkeys(lissom.FaceOptions.__annotations__)).close()


def test_tracks_and_smooths_a_video(portrait):
    def follow(**options):
        landmarker = lissom.FaceLandmarker(attention=False, **options)
        frames = [np.roll(portrait, shift, 1) for shift in (0, 0, 0, 1)]
        return [landmarker.process(frame, 10_000 * n)[0] for n, frame in enumerate(frames)]

    smooth, raw = follow(), follow(smoothing=False)
    assert [face.id for face in smooth] == [0] * 4
    assert raw[1].region == raw[0].next_region
    moved = [np.abs(faces[3].landmarks - faces[2].landmarks).mean() for faces in (smooth, raw)]
    assert moved[0] < moved[1]


def test_checks_timestamps_until_reset(portrait):
    landmarker = lissom.FaceLandmarker(attention=False)
    landmarker.process(portrait, np.int64(5))
    with pytest.raises(ValueError, match="increasing"):
        landmarker.process(portrait, 5)
    with pytest.raises(TypeError, match="timestamp_us must be an integer"):
        landmarker.process(portrait, 6.5)
    landmarker.reset()
    assert landmarker.process(portrait, 0)


def test_takes_regions(portrait):
    landmarker = lissom.FaceLandmarker(mode="image", attention=False)
    (face,) = landmarker.process(portrait)
    assert (
        landmarker.process(portrait, face_regions=[face.next_region])[0].region == face.next_region
    )
    assert landmarker.process(portrait, search_region=lissom.Region(0.1, 0.9, 0.2, 0.2)) == []
    with pytest.raises(TypeError, match="Region"):
        landmarker.process(portrait, search_region=(0, 1))


def test_measures_distance_with_either_iris_model(portrait):
    for options in {}, {"iris_pass": True}:
        (face,) = lissom.FaceLandmarker(focal_length_px=1000, **options).process(portrait)
        rims = face.landmarks[[469, 474], :2] - face.landmarks[[471, 476], :2]
        iris_px = np.linalg.norm(rims * [512, 600], axis=1).mean()
        assert face.distance_cm == pytest.approx(1.18 * 1000 / iris_px, rel=0.15)


@needs_corpus
@pytest.mark.parametrize("load", [str, lambda path: path.read_bytes()], ids=["path", "bytes"])
def test_gives_a_bundles_blendshapes_and_pose(load, portrait):
    landmarker = pickle.loads(pickle.dumps(lissom.FaceLandmarker(bundle=load(BUNDLE))))
    assert landmarker.has_blendshapes and landmarker.has_pose and landmarker.landmark_count == 478
    (face,) = landmarker.process(portrait)
    scores = dict(zip(lissom.BLENDSHAPE_NAMES, face.blendshapes, strict=True))
    assert len(scores) == 52 and scores["jawOpen"] < 0.2
    np.testing.assert_array_equal(face.pose.transform[3], [0, 0, 0, 1])
    assert face.pose.transform[2, 3] < -20
    landmarker.reset()
    (turned_face,) = landmarker.process(lissom.Image(portrait, rotation=270))
    assert turned_face.pose.roll_degrees == pytest.approx(face.pose.roll_degrees + 90, abs=10)
    bare = lissom.FaceLandmarker(bundle=BUNDLE, blendshapes=False, transform=False)
    assert not bare.has_blendshapes and not bare.has_pose


@needs_corpus
def test_searches_a_group():
    photo = read_rgb(CORPUS / "faces" / "group_lovin.jpg")
    counts = [
        len(lissom.FaceLandmarker(max_faces=6, search=search, attention=False).process(photo))
        for search in ("short_range", "group")
    ]
    assert counts[0] < counts[1]


def test_pickles_by_configuration_and_closes(portrait):
    model = (MODELS / "face_landmark.tflite").read_bytes()
    with lissom.FaceLandmarker(landmark_model=memoryview(model), precision="fast") as landmarker:
        (face,) = landmarker.process(portrait, 1000)
        copy = pickle.loads(pickle.dumps(landmarker))
    np.testing.assert_array_equal(copy.process(portrait, 0)[0].landmarks, face.landmarks)
    assert len(pickle.dumps(lissom.FaceLandmarker())) < 200
    assert pickle.loads(pickle.dumps(face)).region == face.region
    landmarker.close()
    with pytest.raises(ValueError, match="closed"):
        landmarker.process(portrait)


def test_draws_in_place(portrait, landmarks):
    points = landmarks(portrait)
    rgb, bgr = portrait.copy(), portrait[..., ::-1].copy()
    lissom.draw_face(rgb, points)
    lissom.draw_face(lissom.Image(bgr, "bgr"), points.astype(float))
    np.testing.assert_array_equal(rgb, bgr[..., ::-1])
    rows, columns = np.nonzero((rgb != portrait).any(2))
    drawn = [columns.min(), rows.min()], [columns.max(), rows.max()]
    np.testing.assert_allclose(drawn, np.sort(points[:, :2], 0)[[0, -1]] * [512, 600], atol=3)
    for image in portrait, rgb[:, ::2], rgb[:, ::-1]:
        with pytest.raises(ValueError, match="writable"):
            lissom.draw_face(image, points)


class Gate:
    """A callback that holds up the first result until it is opened."""

    def __init__(self):
        self.results, self.reached, self.opened = [], threading.Event(), threading.Event()

    def __call__(self, result):
        self.results.append(result)
        self.reached.set()
        self.opened.wait(60)


def test_live_mode_drops_stale_frames_and_copies_writable_ones(portrait):
    gate = Gate()
    with lissom.LiveFaceLandmarker(gate, attention=False) as live:
        live.submit(portrait, 1)
        assert gate.reached.wait(60)
        for time in 2, 3, 4:
            frame = portrait.copy()
            live.submit(frame, time)
            frame[:] = 0
        with pytest.raises(ValueError, match="increasing"):
            live.submit(portrait, 4)
        gate.opened.set()
        live.flush()
        assert live.dropped_frames == 2
    summary = [(r.timestamp_us, len(r.faces), r.error, r.dropped_frames) for r in gate.results]
    assert summary == [(1, 1, None, 0), (4, 1, None, 2)]


def test_live_mode_holds_a_read_only_frame_while_it_needs_it(portrait):
    gate, frame = Gate(), portrait.copy()
    frame.flags.writeable = False
    lent = weakref.ref(frame)
    with lissom.LiveFaceLandmarker(gate, attention=False) as live:
        live.submit(frame, 1)
        del frame
        assert lent() is not None
        gate.opened.set()
        live.flush()
        assert lent() is None


def test_live_mode_passes_on_a_callbacks_exception(portrait):
    with lissom.LiveFaceLandmarker(lambda result: 1 / result.timestamp_us, attention=False) as live:
        live.submit(portrait, 0)
        with pytest.raises(ZeroDivisionError):
            live.flush()
        live.submit(portrait, 1)


def test_live_mode_can_be_closed_by_its_callback(portrait):
    closed = threading.Event()

    def close(_):
        with pytest.raises(RuntimeError, match="cannot wait"):
            live.flush()
        live.close()
        closed.set()

    live = lissom.LiveFaceLandmarker(close, attention=False)
    live.submit(portrait, 0)
    assert closed.wait(60)
    for thread in threading.enumerate():
        if thread is not threading.current_thread() and not thread.daemon:
            thread.join(60)
    with pytest.raises(ValueError, match="closed"):
        live.submit(portrait, 1)
