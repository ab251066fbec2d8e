// Message building without iostream or std::format, which would double the download.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

namespace ocellus {

void appendText(std::string& out, std::string_view text);
void appendInteger(std::string& out, int64_t number);

template <std::integral T>
void appendText(std::string& out, T number) {
  appendInteger(out, static_cast<int64_t>(number));
}

/// A reference to anything with an `appendText` overload. Erasing the type keeps call sites small.
class TextPiece {
 public:
  explicit TextPiece(const char* text)
      : value_(text), append_([](std::string& out, const void* value) { out += static_cast<const char*>(value); }) {}

  template <class T>
  explicit TextPiece(const T& piece)
      : value_(&piece),
        append_([](std::string& out, const void* value) { appendText(out, *static_cast<const T*>(value)); }) {}

  void appendTo(std::string& out) const { append_(out, value_); }

 private:
  const void* value_;
  void (*append_)(std::string&, const void*);
};

std::string joinPieces(std::initializer_list<TextPiece> pieces);

template <class... Pieces>
std::string text(const Pieces&... pieces) {
  return joinPieces({TextPiece(pieces)...});
}

/// Adds `item` to a running list, with `separator` before all but the first.
void appendItem(std::string& list, std::string_view item, std::string_view separator = ", ");

}  // namespace ocellus
