#pragma once

#include <string>
#include <vector>

#include "base/buffer.h"

namespace ocellus {

/// Thrown by an import that needs weight files which it was not given. The caller fetches them
/// and tries again. An empty name stands for the model's own, followed by ".weight".
struct MissingWeights {
  std::vector<std::string> names;
};

/// The files that hold a model's external weights, under the names that the model uses.
class WeightFiles {
 public:
  void add(std::string name, Buffer contents) { files_.emplace_back(std::move(name), std::move(contents)); }
  int64_t totalBytes() const;

  /// Throws MissingWeights, with each missing name once.
  void requireAll(std::span<const std::string_view> names) const;
  /// A negative length means "to the end". Throws INVALID_MODEL for a range outside the file.
  Bytes read(std::string_view name, int64_t offset, int64_t length) const;

 private:
  const Buffer* find(std::string_view name) const;

  std::vector<std::pair<std::string, Buffer>> files_;
};

}  // namespace ocellus
