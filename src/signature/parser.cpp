// A recursive-descent parser for signatures.
#include <algorithm>

#include "base/error.h"
#include "signature/signature.h"

namespace ocellus {
namespace {

using Kind = ArgumentType::Kind;

constexpr size_t kMaxSourceLength = 16384;
constexpr int kMaxNesting = 16;

bool isNameCharacter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

ArgumentType wrapped(Kind kind, ArgumentType member) { return {kind, "", {std::move(member)}}; }

class Parser {
 public:
  explicit Parser(std::string_view source) : source_(source) {}

  Signature signature() {
    Signature result;
    result.name = name();
    if (accept("::")) result.name += "::" + name();
    if (accept(".")) result.overload = name();
    expect("(");
    result.arguments = argumentList(true);
    expect("->");
    result.results = accept("(") ? argumentList(false) : std::vector{argument(false)};
    skipSpace();
    if (position_ != source_.size()) reject("the end");
    return result;
  }

 private:
  [[noreturn]] void reject(std::string_view expected) const {
    fail(ErrorCode::InvalidInput, "expected ", expected, " at position ", position_, " of the signature '", source_,
         "'");
  }

  char peek() const { return position_ < source_.size() ? source_[position_] : '\0'; }

  void skipSpace() {
    while (peek() == ' ' || peek() == '\t' || peek() == '\n' || peek() == '\r') ++position_;
  }

  bool accept(std::string_view token) {
    skipSpace();
    if (!source_.substr(position_).starts_with(token)) return false;
    position_ += token.size();
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) reject(text("'", token, "'"));
  }

  std::string optionalName() {
    skipSpace();
    const size_t start = position_;
    while (isNameCharacter(peek())) ++position_;
    return std::string(source_.substr(start, position_ - start));
  }

  std::string name() {
    std::string result = optionalName();
    if (result.empty()) reject("a name");
    return result;
  }

  /// Reads through the closing bracket.
  std::vector<Argument> argumentList(bool areInputs) {
    std::vector<Argument> list;
    if (accept(")")) return list;
    bool keywordOnly = false;
    do {
      if (areInputs && !keywordOnly && accept("*")) {
        keywordOnly = true;
        continue;
      }
      Argument next = argument(areInputs);
      next.keywordOnly = keywordOnly;
      if (areInputs && std::ranges::find(list, next.name, &Argument::name) != list.end()) reject("a new name");
      list.push_back(std::move(next));
    } while (accept(","));
    expect(")");
    return list;
  }

  Argument argument(bool isInput) {
    Argument result;
    result.type = type(result.alias, 0);
    result.name = isInput ? name() : optionalName();
    if (isInput && accept("=")) skipDefault();
    return result;
  }

  /// No query reads a default, since a default does not count as a bound value.
  void skipDefault() {
    skipSpace();
    const size_t start = position_;
    int depth = 0;
    char quote = '\0';
    for (char c = peek(); c != '\0'; ++position_, c = peek()) {
      if (quote != '\0') {
        if (c == '\\' && position_ + 1 < source_.size()) ++position_;
        if (c == quote) quote = '\0';
      } else if (c == '"' || c == '\'') {
        quote = c;
      } else if (c == '[' || c == '(') {
        ++depth;
      } else if (depth == 0 && (c == ',' || c == ')')) {
        break;
      } else if (c == ']' || c == ')') {
        --depth;
      }
    }
    if (position_ == start) reject("a default value");
  }

  std::vector<ArgumentType> memberTypes(int depth) {
    std::vector<ArgumentType> members;
    do {
      std::optional<AliasAnnotation> ofMember;
      members.push_back(type(ofMember, depth + 1));
    } while (accept(","));
    expect(")");
    return members;
  }

  ArgumentType baseType(int depth) {
    if (accept("(")) return {Kind::Tuple, "", memberTypes(depth)};
    std::string word = name();
    if (word == "Tensor") return {Kind::Tensor, "", {}};
    if (word == "Any") return {Kind::Any, "", {}};
    if (word == "Dict" || word == "Union") {
      expect("(");
      return {word == "Dict" ? Kind::Dict : Kind::Union, "", memberTypes(depth)};
    }
    const bool isClass = peek() == '.';
    while (accept(".")) word += "." + name();
    return {isClass ? Kind::Class : Kind::Plain, word, {}};
  }

  ArgumentType type(std::optional<AliasAnnotation>& alias, int depth) {
    if (depth > kMaxNesting) reject("a less deeply nested type");
    ArgumentType result = baseType(depth);
    alias = annotation();
    for (; depth <= kMaxNesting; ++depth) {
      if (accept("?")) {
        result = wrapped(Kind::Optional, std::move(result));
      } else if (accept("[")) {
        optionalName();  // A fixed length, as in int[2].
        expect("]");
        result = wrapped(Kind::List, std::move(result));
        // The sets of the elements are not the list's, but a write to them is a write to it.
        if (alias) alias->sets.clear();
        if (auto ofList = annotation()) alias = {ofList->sets, ofList->written || (alias && alias->written)};
      } else {
        break;
      }
    }
    return result;
  }

  std::optional<AliasAnnotation> annotation() {
    if (accept("!")) return AliasAnnotation{{text("$", privateSets_++)}, true};
    if (!accept("(")) return std::nullopt;
    AliasAnnotation result{sets(), accept("!")};
    if (accept("->")) result.sets = sets();
    expect(")");
    return result;
  }

  std::vector<std::string> sets() {
    std::vector<std::string> names;
    do {
      std::string next = accept("*") ? "*" : name();
      if (names.empty() || names.back() != "*") names.push_back(std::move(next));
    } while (accept("|"));
    return names;
  }

  std::string_view source_;
  size_t position_ = 0;
  int privateSets_ = 0;
};

}  // namespace

Signature Signature::parse(std::string_view source) {
  if (source.size() > kMaxSourceLength) {
    fail(ErrorCode::LimitExceeded, "a signature may have ", kMaxSourceLength, " characters");
  }
  return Parser(source).signature();
}

}  // namespace ocellus
