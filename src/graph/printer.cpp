#include "graph/printer.h"

#include <cmath>

#include "base/text.h"

namespace ocellus {
namespace {

/// Six decimals, and an exponent where they would not do. std::to_string would bring in printf.
std::string realText(double value) {
  if (std::isnan(value)) return "nan";
  if (value < 0) return "-" + realText(-value);
  if (std::isinf(value)) return "inf";
  int exponent = 0;
  if (value >= 1e9 || (value != 0 && value < 1e-3)) {
    for (; value >= 10; ++exponent) value /= 10;
    for (; value < 1; --exponent) value *= 10;
  }
  constexpr int64_t kMillion = 1'000'000;
  const auto millionths = static_cast<int64_t>(std::round(value * kMillion));
  const std::string fixed = text(millionths / kMillion, ".", text(kMillion + millionths % kMillion).substr(1));
  return exponent == 0 ? fixed : text(fixed, "e", exponent);
}

std::string attributeText(const Attribute& value) {
  if (const auto* integer = std::get_if<int64_t>(&value)) return text(*integer);
  if (const auto* dims = std::get_if<Dims>(&value)) return text(*dims);
  if (const auto* program = std::get_if<Program>(&value)) return text(*program);
  if (const auto* real = std::get_if<double>(&value)) return realText(*real);
  const auto* subgraph = std::get_if<SharedGraph>(&value);
  if (subgraph == nullptr) return "...";
  std::string indented;
  for (const char letter : "\n" + printGraph(**subgraph))
    indented += text(std::string_view(&letter, 1), letter == '\n' ? "    " : "");
  return indented;
}

std::string use(const Graph& graph, ValueId id) {
  if (id == kNone) return "None";
  const Value& value = graph.values[id];
  return value.tensor.hasData() || value.prepared ? text(value.tensor) : text("%", id);
}

std::string definitions(const Graph& graph, const std::vector<ValueId>& ids) {
  std::string list;
  for (const ValueId id : ids) appendItem(list, text("%", id, ": ", graph.tensor(id)));
  return list;
}

}  // namespace

std::string printGraph(const Graph& graph) {
  std::string out = text("graph(", definitions(graph, graph.inputs), "):\n");
  for (const Node& node : graph.nodes) {
    std::string arguments;
    for (const ValueId input : node.inputs) appendItem(arguments, use(graph, input));
    const std::vector<Argument>& declared = node.op->schema().signature().arguments;
    const size_t first = declared.size() - node.attributes.size();
    for (size_t i = 0; i < node.attributes.size(); ++i) {
      appendItem(arguments, text(declared[first + i].name, "=", attributeText(node.attributes[i])));
    }
    out += text("  ", definitions(graph, node.outputs), node.outputs.empty() ? "" : " = ", node.op->name(), "(",
                arguments, ")\n");
  }
  std::string results;
  for (const ValueId output : graph.outputs) appendItem(results, use(graph, output));
  return out + text("  return ", results, "\n");
}

}  // namespace ocellus
