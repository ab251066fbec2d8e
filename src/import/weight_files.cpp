#include "import/weight_files.h"

#include <algorithm>

#include "base/error.h"

namespace ocellus {

const Buffer* WeightFiles::find(std::string_view name) const {
  const auto found = std::ranges::find_if(files_, [&](const auto& file) { return file.first == name; });
  return found == files_.end() ? nullptr : &found->second;
}

int64_t WeightFiles::totalBytes() const {
  int64_t total = 0;
  for (const auto& file : files_) total += static_cast<int64_t>(file.second.size());
  return total;
}

void WeightFiles::requireAll(std::span<const std::string_view> names) const {
  std::vector<std::string> missing;
  for (const std::string_view name : names) {
    if (!find(name) && std::ranges::count(missing, name) == 0) missing.emplace_back(name);
  }
  if (!missing.empty()) throw MissingWeights{missing};
}

Bytes WeightFiles::read(std::string_view name, int64_t offset, int64_t length) const {
  requireAll({&name, 1});
  const Bytes file = find(name)->bytes();
  const auto size = static_cast<int64_t>(file.size());
  require(offset >= 0 && offset <= size && length <= size - offset, "the weight file",
          name.empty() ? "" : text(" '", name, "'"), " is cut off or belongs to another model: it has ", size,
          " bytes, but the model reads ", std::max<int64_t>(length, 0), " at offset ", offset);
  return file.subspan(static_cast<size_t>(offset), static_cast<size_t>(length < 0 ? size - offset : length));
}

}  // namespace ocellus
