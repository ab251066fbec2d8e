#include "base/text.h"

namespace ocellus {

void appendText(std::string& out, std::string_view text) { out += text; }

void appendInteger(std::string& out, int64_t number) { out += std::to_string(number); }

std::string joinPieces(std::initializer_list<TextPiece> pieces) {
  std::string out;
  for (const TextPiece& piece : pieces) piece.appendTo(out);
  return out;
}

void appendItem(std::string& list, std::string_view item, std::string_view separator) {
  if (!list.empty()) list += separator;
  list += item;
}

}  // namespace ocellus
