"""lissom.solutions beside mediapipe.solutions, as a program that changes only the import sees."""

import copy
import dataclasses
import inspect
import pickle

import lissom
import numpy as np
import pytest
from support.paths import CORPUS, needs_corpus

from bench.faces import landmark_errors, mediapipe_points, read_rgb

mediapipe = pytest.importorskip("mediapipe")
OURS, THEIRS = lissom.solutions, mediapipe.solutions


def results(images, **options):
    """Each package's results for the same images."""
    outputs = []
    for solutions in OURS, THEIRS:
        with solutions.face_mesh.FaceMesh(**options) as mesh:
            outputs.append([mesh.process(image) for image in images])
    return outputs


@pytest.fixture(scope="module")
def faces(portrait):
    return [each[0].multi_face_landmarks[0] for each in results([portrait], refine_landmarks=True)]


def as_message(face):
    from mediapipe.framework.formats import landmark_pb2

    return landmark_pb2.NormalizedLandmarkList.FromString(face.SerializeToString())


def test_has_the_same_parameters_and_defaults():
    def parameters(function):
        listed = inspect.signature(function).parameters.values()
        return [(each.name, repr(each.default)) for each in listed]

    for find in (
        lambda s: s.face_mesh.FaceMesh,
        lambda s: s.face_mesh.FaceMesh.process,
        lambda s: s.drawing_utils.DrawingSpec,
        lambda s: s.drawing_utils.draw_landmarks,
        lambda s: s.drawing_styles.get_default_face_mesh_contours_style,
    ):
        assert parameters(find(OURS)) == parameters(find(THEIRS))


@pytest.mark.parametrize("module", ["face_mesh", "face_mesh_connections", "drawing_utils"])
def test_has_the_same_constants(module):
    def constants(solutions):
        listed = vars(getattr(solutions, module)).items()
        return {name: (type(x), x) for name, x in listed if name.isupper() and name[0] != "_"}

    assert constants(OURS) == constants(THEIRS) != {}


def test_has_the_same_styles():
    def styles(module):
        mappings = [
            module.get_default_face_mesh_contours_style(),
            module.get_default_face_mesh_contours_style(1),
            module.get_default_face_mesh_iris_connections_style(),
            {None: module.get_default_face_mesh_tesselation_style()},
        ]
        return [{key: dataclasses.astuple(x) for key, x in each.items()} for each in mappings]

    assert styles(OURS.drawing_styles) == styles(THEIRS.drawing_styles)


def assert_agree(images, **options):
    height, width = images[0].shape[:2]
    for ours, theirs in zip(*results(images, **options), strict=True):
        assert ours._fields == theirs._fields
        assert type(ours.multi_face_landmarks) is type(theirs.multi_face_landmarks)
        pairs = (sorted(mediapipe_points(r), key=lambda p: p[0, 0]) for r in (ours, theirs))
        for actual, expected in zip(*pairs, strict=True):
            assert max(landmark_errors(actual, expected, width, height)) < 0.02


@pytest.mark.parametrize("static", [False, True])
@pytest.mark.parametrize("refine", [False, True])
def test_finds_the_same_landmarks(static, refine, portrait):
    frames = [np.roll(portrait, shift, 1) for shift in (0, 4, 8)] + [np.zeros_like(portrait)]
    assert_agree(frames, static_image_mode=static, refine_landmarks=refine)


@needs_corpus
def test_finds_the_same_two_faces():
    assert_agree([read_rgb(CORPUS / "faces" / "two_men.jpg")], max_num_faces=2)


@pytest.mark.parametrize("threshold", ["min_detection_confidence", "min_tracking_confidence"])
def test_applies_the_same_thresholds(threshold, portrait):
    (ours,), (theirs,) = results([portrait], **{threshold: 1.0})
    assert ours.multi_face_landmarks is theirs.multi_face_landmarks is None


def test_landmarks_behave_like_the_messages(faces):
    def use(face):
        point = face.landmark[-1]
        mutated = copy.deepcopy(face)
        mutated.landmark[3].x = 0.25
        return [
            len(face.landmark),
            face.landmark[10:13],
            (point.x, point.y, point.z, point.visibility, point.presence),
            [point.HasField(name) for name in ("x", "z", "visibility", "presence")],
            (mutated.landmark[3].x, mutated == face, copy.deepcopy(face) == face),
            pickle.loads(pickle.dumps(face)) == face,
            [line.split(":")[0] for line in str(face).splitlines()],
            face.SerializeToString(),
        ]

    ours, message = use(faces[0]), use(as_message(faces[0]))
    assert [str(point).count("\n") for point in ours.pop(1)] == [3] * len(message.pop(1))
    assert ours == message


@pytest.mark.parametrize("solutions", [OURS, THEIRS], ids=["lissom", "mediapipe"])
def test_raises_the_same_exceptions(solutions, portrait):
    mesh = solutions.face_mesh.FaceMesh()
    for channels in 1, 4:
        with pytest.raises(ValueError, match="must contain three channel rgb data"):
            mesh.process(np.zeros((9, 9, channels), np.uint8))
    with pytest.raises(TypeError):
        mesh.process(portrait / 255)
    mesh.reset()
    assert mesh.process(portrait.copy()[..., ::-1]).multi_face_landmarks
    mesh.close()
    with pytest.raises(ValueError):
        mesh.process(portrait)


def test_pickles(portrait):
    mesh = pickle.loads(pickle.dumps(OURS.face_mesh.FaceMesh(refine_landmarks=True)))
    result = pickle.loads(pickle.dumps(mesh.process(portrait)))
    assert len(result.multi_face_landmarks[0].landmark) == 478


def draw(solutions, image, face):
    """What MediaPipe's guide draws, then dots. Sorted, as the last line over a pixel colours it."""
    mesh, styles, utils = solutions.face_mesh, solutions.drawing_styles, solutions.drawing_utils
    image = image.copy()
    for connections, style in (
        (mesh.FACEMESH_TESSELATION, styles.get_default_face_mesh_tesselation_style()),
        (mesh.FACEMESH_CONTOURS, styles.get_default_face_mesh_contours_style()),
        (mesh.FACEMESH_IRISES, styles.get_default_face_mesh_iris_connections_style()),
    ):
        utils.draw_landmarks(image, face, sorted(connections), None, style)
    dotted = np.zeros_like(image)
    utils.draw_landmarks(dotted, face, mesh.FACEMESH_LIPS)
    specs = {n: utils.DrawingSpec((n % 256, 9, 99), n % 2 * 2 - 1, n % 23) for n in range(478)}
    ringed = np.zeros_like(image)
    utils.draw_landmarks(ringed, face, landmark_drawing_spec=specs)
    return np.stack([image, dotted, ringed])


def test_draws_the_same_pixels(faces, portrait):
    face = copy.deepcopy(faces[0])
    face.landmark[10].y, face.landmark[152].y, face.landmark[234].x = -0.1, 1.0, 0.0
    expected = draw(THEIRS, portrait, as_message(face))
    assert (expected[0] != portrait).any()
    np.testing.assert_array_equal(draw(OURS, portrait, face), expected)
    np.testing.assert_array_equal(draw(THEIRS, portrait, face), expected)

    faces[1].landmark[1].visibility = 0.1
    np.testing.assert_array_equal(draw(OURS, portrait, faces[1]), draw(THEIRS, portrait, faces[1]))


@pytest.mark.parametrize("shift", [0, 0.45, 2], ids=["inside", "half outside", "outside"])
@pytest.mark.parametrize("thickness", [1, 5])
def test_draws_the_same_lines_on_a_face_that_leaves_the_image(faces, portrait, shift, thickness):
    face = copy.deepcopy(faces[0])
    for point in face.landmark:
        point.x += shift
    images = [portrait.copy(), portrait.copy()]
    for solutions, image in zip((OURS, THEIRS), images, strict=True):
        utils, edges = solutions.drawing_utils, sorted(THEIRS.face_mesh.FACEMESH_CONTOURS)
        spec = utils.DrawingSpec((9, 200, 9), thickness)
        utils.draw_landmarks(image, as_message(face), edges, None, spec)
    np.testing.assert_array_equal(*images)
    assert (images[0] != portrait).any() == (shift < 1)


@pytest.mark.parametrize("solutions", [OURS, THEIRS], ids=["lissom", "mediapipe"])
def test_refuses_the_same_drawings(solutions, faces):
    draw_landmarks = solutions.drawing_utils.draw_landmarks
    draw_landmarks(None, None)
    with pytest.raises(ValueError, match="three channel bgr"):
        draw_landmarks(np.zeros((9, 9, 4), np.uint8), faces[0])
    with pytest.raises(ValueError, match="out of range"):
        draw_landmarks(np.zeros((9, 9, 3), np.uint8), faces[0], [(0, 478)])
