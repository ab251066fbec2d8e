// Affine and perspective maps of the plane.
#pragma once

#include <array>

namespace ocellus::image {

struct Point {
  double x;
  double y;
};

/// 3×3, row-major, applied to the column (x, y, 1).
using Matrix = std::array<double, 9>;

constexpr Matrix scaleThenShift(double scaleX, double scaleY, double shiftX, double shiftY) {
  return {scaleX, 0, shiftX, 0, scaleY, shiftY, 0, 0, 1};
}

constexpr Matrix shift(double x, double y) { return scaleThenShift(1, 1, x, y); }

inline constexpr Matrix kIdentity = shift(0, 0);

/// The map that applies `first` and then `second`.
Matrix chain(const Matrix& first, const Matrix& second);

/// Also true where an element is not finite.
bool isSingular(const Matrix& matrix);

/// Throws INVALID_INPUT for a singular matrix. `what` is a noun phrase.
Matrix invert(const Matrix& matrix, const char* what);

/// What a point's coordinates are divided by. It is 0 on the horizon.
inline double depthOf(const Matrix& m, Point p) { return m[6] * p.x + m[7] * p.y + m[8]; }

Point project(const Matrix& matrix, Point point);

}  // namespace ocellus::image
