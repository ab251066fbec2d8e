#pragma once

#include <cstdint>
#include <exception>
#include <string>

#include "base/text.h"

namespace ocellus {

enum class ErrorCode : uint8_t { InvalidModel, Unsupported, InvalidInput, LimitExceeded, OutOfMemory };

/// The code as users see it, such as "INVALID_MODEL".
const char* errorCodeName(ErrorCode code);

/// The one exception type of the engine, beside std::bad_alloc.
class Error : public std::exception {
 public:
  Error(ErrorCode code, std::string message) : code_(code), message_(std::move(message)) {}

  ErrorCode code() const { return code_; }
  const char* what() const noexcept override { return message_.c_str(); }

 private:
  ErrorCode code_;
  std::string message_;
};

[[noreturn]] void throwError(ErrorCode code, std::initializer_list<TextPiece> pieces);

template <class... Pieces>
[[noreturn]] void fail(ErrorCode code, const Pieces&... pieces) {
  throwError(code, {TextPiece(pieces)...});
}

/// Refuses a valid model. The pieces name the missing feature, as a noun phrase.
template <class... Pieces>
[[noreturn]] void unsupported(const Pieces&... pieces) {
  throwError(ErrorCode::Unsupported, {TextPiece(pieces)...});
}

/// Checks a fact about a model.
template <class... Pieces>
void require(bool holds, const Pieces&... pieces) {
  if (!holds) throwError(ErrorCode::InvalidModel, {TextPiece(pieces)...});
}

/// Checks a fact about what the caller passed.
template <class... Pieces>
void requireInput(bool holds, const Pieces&... pieces) {
  if (!holds) throwError(ErrorCode::InvalidInput, {TextPiece(pieces)...});
}

}  // namespace ocellus
