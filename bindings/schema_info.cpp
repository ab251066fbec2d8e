// SchemaInfo, the signatures of the primitives and the operators of the formats.
#include "signature/schema_info.h"

#include <emscripten/bind.h>

#include "guard.h"
#include "ops/registry.h"
#include "runtime/formats.h"

namespace ocellus::bindings {
namespace {

ArgumentValue valueFromJs(const val& value) {
  ArgumentValue result = ArgumentValue::tensor(value["storage"].as<unsigned>());
  if (!value["flag"].isUndefined()) result.flag = value["flag"].isTrue();
  const val contents = value["contents"];
  for (unsigned i = 0; i < lengthOf(contents); ++i) result.contents.push_back(contents[i].as<unsigned>());
  return result;
}

Slot slotFromJs(const val& slot) { return {slot["isOutput"].isTrue(), slot["index"].as<unsigned>()}; }

/// `bindings` lists [name or position, value] pairs in the order in which they were made.
SchemaInfo boundSchema(const std::string& signature, const val& bindings) {
  SchemaInfo schema = SchemaInfo::parse(signature);
  for (unsigned i = 0; i < lengthOf(bindings); ++i) {
    const val key = bindings[i][0];
    const ArgumentValue value = valueFromJs(bindings[i][1]);
    if (key.isString()) {
      schema.addArgumentValue(key.as<std::string>(), value);
    } else {
      std::vector<std::optional<ArgumentValue>> byPosition(key.as<unsigned>());
      byPosition.emplace_back(value);
      schema.addArgumentValues(byPosition);
    }
  }
  return schema;
}

bool answer(const SchemaInfo& schema, const std::string& query, const val& a, const val& b) {
  if (query == "mayAlias") return schema.may_alias(slotFromJs(a), slotFromJs(b));
  if (query == "mayContainAlias") return schema.may_contain_alias(slotFromJs(a), slotFromJs(b));
  if (query == "mayHoldAlias") return schema.may_contain_alias(slotFromJs(a), slotFromJs(b), false);
  if (query == "isNondeterministic") return schema.is_nondeterministic();
  if (query == "hasArgument") return schema.has_argument(a.as<std::string>());
  if (a.isUndefined()) return schema.is_mutable();
  return a.isString() ? schema.is_mutable(a.as<std::string>()) : schema.is_mutable(slotFromJs(a));
}

}  // namespace

// JavaScript keeps the signature and its values, so that users have no C++ object to free.
EMSCRIPTEN_BINDINGS(schema_info) {
  emscripten::function(
      "askSchema",
      +[](const std::string& signature, const val& bindings, const std::string& query, const val& a, const val& b) {
        return guarded([&] { return val(answer(boundSchema(signature, bindings), query, a, b)); });
      });
  emscripten::function(
      "operatorSignatures", +[] {
        return guarded(
            [] { return toJsArray(ops::allOperators(), [](const Operator* op) { return toJs(op->signature); }); });
      });
  emscripten::function(
      "operatorNames", +[](const std::string& format) {
        return guarded(
            [&] { return toJsArray(operatorNamesOf(format), [](std::string_view name) { return toJs(name); }); });
      });
}

}  // namespace ocellus::bindings
