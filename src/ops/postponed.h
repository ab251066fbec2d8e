// An operator of a model file that cannot be translated yet, because that takes a rank, a size or
// data that only a plan or a run will know. Its results are opaque, so their readers are put off
// too, and no primitive ever meets an unknown rank.
#pragma once

#include "ops/builder.h"

namespace ocellus {

/// It outlives the import, and so owns what it needs of the file.
class Translator {
 public:
  virtual ~Translator() = default;
  /// May throw NotYetKnown again. Whatever writes to a variable must come last.
  virtual Values translate(Builder& b, const Values& inputs) const = 0;
};

namespace ops {

/// Its inputs are the operator's own, which it has `given` of, and then those whose data it awaits.
extern const Operator kPostponed;

/// `obstacle` is what the last attempt threw, or null if none was worth making.
Values postpone(Builder& b, const std::shared_ptr<const Translator>& translator, const Values& inputs, size_t results,
                const NotYetKnown* obstacle);

}  // namespace ops
}  // namespace ocellus
