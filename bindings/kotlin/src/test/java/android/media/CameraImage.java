package android.media;

import java.nio.ByteBuffer;

/** Lays NV21 pixels out as Android's cameras do. Only this package may extend Image. */
public final class CameraImage extends Image {
  public boolean isClosed;
  private final int format;
  private final int width;
  private final int height;
  private final ByteBuffer nv21;

  public CameraImage(int format, int width, int height, ByteBuffer nv21) {
    this.format = format;
    this.width = width;
    this.height = height;
    this.nv21 = nv21;
  }

  @Override public Plane[] getPlanes() {
    int luma = width * height;
    // Each chroma plane ends at its own last sample.
    return new Plane[] {plane(0, luma, 1), plane(luma + 1, luma / 2 - 1, 2), plane(luma, luma / 2 - 1, 2)};
  }

  private Plane plane(int start, int length, int pixelStride) {
    ByteBuffer part = nv21.duplicate();
    part.position(start).limit(start + length);
    ByteBuffer buffer = part.slice();
    buffer.position(length);
    return new Plane() {
      @Override public int getRowStride() { return width; }
      @Override public int getPixelStride() { return pixelStride; }
      @Override public ByteBuffer getBuffer() { return buffer; }
    };
  }

  @Override public int getFormat() { return format; }
  @Override public int getWidth() { return width; }
  @Override public int getHeight() { return height; }
  @Override public long getTimestamp() { return 1_000_000; }
  @Override public int getTransform() { return 0; }
  @Override public int getScalingMode() { return 0; }
  @Override public void close() { isClosed = true; }
}
