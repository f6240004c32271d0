// Anti-aliased drawing. Positions and lengths are in pixels, and pixel (0, 0) covers the square
// from (0, 0) to (1, 1). Any coordinates are safe: shapes are clipped, and those with a value that
// is not finite are skipped, as is all drawing on an image that Validate refuses.
#pragma once

#include <cstdint>
#include <span>

#include "lissom/vision/geometry.h"
#include "lissom/vision/image.h"
#include "lissom/vision/landmarks.h"

namespace lissom::vision {

struct Color {
  uint8_t red = 0;
  uint8_t green = 0;
  uint8_t blue = 0;
  uint8_t opacity = 255;
};

struct Pen {
  Color color;
  float thickness = 1;  // Under 1, lines get fainter.
};

// Two landmarks that a line joins.
struct Connection {
  uint16_t from = 0;
  uint16_t to = 0;
};

// With round ends.
void DrawLine(const MutableImage& image, Point from, Point to, const Pen& pen);
// A disc.
void DrawPoint(const MutableImage& image, Point center, float radius, Color color);

// A rectangle, or the oval inside it: `box`, turned clockwise about its centre.
struct Figure {
  Box box;
  float rotation = 0;   // Radians.
  bool filled = false;  // Filled figures ignore the pen's thickness.
};

void DrawRectangle(const MutableImage& image, const Figure& figure, const Pen& pen);
void DrawOval(const MutableImage& image, const Figure& figure, const Pen& pen);

// Joins normalised landmarks, skipping connections to points that are not there.
void DrawConnections(const MutableImage& image, std::span<const Landmark> landmarks,
                     std::span<const Connection> connections, const Pen& pen);

}  // namespace lissom::vision
