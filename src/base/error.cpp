#include "base/error.h"

#include <array>

namespace ocellus {

const char* errorCodeName(ErrorCode code) {
  static constexpr std::array kNames{"INVALID_MODEL", "UNSUPPORTED", "INVALID_INPUT", "LIMIT_EXCEEDED",
                                     "OUT_OF_MEMORY"};
  return kNames[static_cast<size_t>(code)];
}

void throwError(ErrorCode code, std::initializer_list<TextPiece> pieces) { throw Error(code, joinPieces(pieces)); }

}  // namespace ocellus
