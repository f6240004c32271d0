package lissom;

import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertThrows;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.Test;

/** The library as Java sees it. */
public class JavaTest {
  private final List<Landmarks> drawn = new ArrayList<>();

  private void draw(Landmarks landmarks) {
    drawn.add(landmarks);
  }

  @Test
  public void findsFaces() {
    ByteBuffer rgba = Fixtures.pixels("rgba");
    int width = Fixtures.WIDTH;
    int height = Fixtures.HEIGHT;
    FaceOptions options = new FaceOptions();
    options.setMaxFaces(2);
    try (FaceLandmarker landmarker = new FaceLandmarker(options)) {
      for (Face face : landmarker.process(new Frame(rgba, width, height), 0L)) draw(face.getLandmarks());
    }
    try (LiveFaceLandmarker live =
        new LiveFaceLandmarker(options, (faces, timestampUs) -> draw(faces.get(0).getLandmarks()))) {
      live.submit(new Frame(rgba, width, height), 0);
      live.flush();
    }
    assertEquals(2, drawn.size());
    drawn.forEach(Fixtures::assertIsThePortrait);
    assertEquals(52, FaceMesh.getBlendshapeNames().size());
  }

  @Test
  public void runsModels() {
    try (Interpreter interpreter = new Interpreter(Fixtures.model("subtract"))) {
      Runner negate = interpreter.signature("negate");
      negate.input("x").resize(2);
      negate.input("x").write(new int[] {1, -2});
      negate.invoke();
      assertArrayEquals(new int[] {-1, 2}, negate.output("y").toIntArray());
      assertFalse(interpreter.usesGpu());
    }
  }

  @Test
  public void runsGraphs() {
    List<Float> results = new ArrayList<>();
    try (GraphRunner graph = new GraphRunner("input_stream: 'in'")) {
      graph.observe("in", PacketType.FLOAT, (value, timestampUs) -> results.add(value + timestampUs));
      graph.send("in", 0.5f, 2);
      graph.finish();
    }
    assertEquals(Arrays.asList(2.5f), results);
  }

  @Test
  public void nullsAreExceptions() {
    assertThrows(NullPointerException.class, () -> new FaceLandmarker(null));
    assertThrows(NullPointerException.class, () -> new FaceOptions().setMode(null));
    try (FaceLandmarker landmarker = new FaceLandmarker();
        Interpreter strings = new Interpreter(Fixtures.model("gather_strings"))) {
      Frame frame = new Frame(Arrays.asList(new Plane[1]), 1, 1, PixelFormat.RGB);
      assertThrows(IllegalArgumentException.class, () -> landmarker.process(frame));
      assertThrows(
          IllegalArgumentException.class,
          () -> landmarker.process(Fixtures.portrait(), null, null, Arrays.asList(new Region[1])));
      assertThrows(
          IllegalArgumentException.class, () -> strings.getInputs().get(0).write(Arrays.asList(new String[3])));
    }
  }
}
