#include "image/matrix.h"

#include <cmath>

#include "base/error.h"

namespace ocellus::image {

Matrix chain(const Matrix& first, const Matrix& second) {
  Matrix product{};
  for (size_t i = 0; i < product.size(); ++i) {
    for (size_t k = 0; k < 3; ++k) product[i] += second[i / 3 * 3 + k] * first[k * 3 + i % 3];
  }
  return product;
}

bool isSingular(const Matrix& matrix) {
  const auto [a, b, c, d, e, f, g, h, i] = matrix;
  double determinant = 0;
  double magnitude = 0;
  for (const double term : {a * e * i, -a * f * h, b * f * g, -b * d * i, c * d * h, -c * e * g}) {
    determinant += term;
    magnitude += std::abs(term);
  }
  // Against the size of its terms, so that neither the units nor rounding errors decide.
  return !std::isfinite(magnitude) || std::abs(determinant) <= magnitude * 1e-12;
}

Matrix invert(const Matrix& matrix, const char* what) {
  requireInput(!isSingular(matrix), what, " is singular: it flattens the image to a line or a point");
  const auto [a, b, c, d, e, f, g, h, i] = matrix;
  Matrix inverse{e * i - f * h, c * h - b * i, b * f - c * e, f * g - d * i, a * i - c * g,
                 c * d - a * f, d * h - e * g, b * g - a * h, a * e - b * d};
  const double determinant = a * inverse[0] + b * inverse[3] + c * inverse[6];
  for (double& element : inverse) element /= determinant;
  return inverse;
}

Point project(const Matrix& matrix, Point point) {
  const double depth = depthOf(matrix, point);
  return {(matrix[0] * point.x + matrix[1] * point.y + matrix[2]) / depth,
          (matrix[3] * point.x + matrix[4] * point.y + matrix[5]) / depth};
}

}  // namespace ocellus::image
