#include "backend/webgpu/shader.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "backend/webgpu/kernel.h"
#include "backend/webgpu/words.h"
#include "base/arithmetic.h"
#include "base/error.h"

namespace ocellus::webgpu {
namespace {

constexpr int64_t kMaxGroupsPerAxis = 65'535;
constexpr int64_t kThreadsPerGroup = 64;

bool isLetter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

}  // namespace

Shader::Shader(Lowering& lowering, const Node& node)
    : lowering(lowering), graph(lowering.graph), origins_(node.origins) {}

std::string Shader::uniform(int32_t bits) {
  const size_t index = uniforms_.size();
  uniforms_.push_back(bits);
  return text("u[", index / 4, "].", std::string_view("xyzw").substr(index % 4, 1));
}

std::string Shader::fill(std::string_view code, Parameters parameters) {
  std::vector<std::string> spellings(parameters.size());
  std::string filled;
  for (size_t mark = 0; (mark = code.find('$')) != std::string_view::npos;) {
    filled += code.substr(0, mark);
    code.remove_prefix(mark + 1);
    const std::string_view name = code.substr(0, std::ranges::find_if_not(code, isLetter) - code.begin());
    code.remove_prefix(name.size());
    const Parameter* found =
        std::ranges::find_if(parameters, [&](const Parameter& other) { return other.name == name; });
    if (found == parameters.end()) unsupported("a shader has no parameter '", name, "'");
    std::string& spelling = spellings[found - parameters.begin()];
    if (const auto* pasted = std::get_if<std::string_view>(&found->value)) {
      spelling = *pasted;
    } else if (spelling.empty()) {
      const auto* real = std::get_if<double>(&found->value);
      spelling = real ? text("bitcast<f32>(", uniform(std::bit_cast<int32_t>(static_cast<float>(*real))), ")")
                      : uniform(static_cast<int32_t>(std::get<int64_t>(found->value)));
    }
    filled += spelling;
  }
  return filled.append(code);
}

void Shader::addOnce(std::string_view code) {
  if (declarations_.find(code) == std::string::npos) declarations_ += code;
}

/// A dispatch may not bind a buffer twice if it writes to it, so each has one slot.
size_t Shader::slotFor(ValueId root, const std::shared_ptr<const DeviceBuffer>& buffer, std::string_view type) {
  for (size_t i = 0; i < slots_.size(); ++i) {
    if (buffer ? slots_[i].binding.buffer == buffer : root != kNone && slots_[i].root == root) return i;
  }
  slots_.push_back({root, {buffer, false}, std::string(type)});
  return slots_.size() - 1;
}

size_t Shader::tableSlot() {
  if (!tableSlot_) tableSlot_ = slotFor(kNone, nullptr, "i32");
  return *tableSlot_;
}

int64_t Shader::addToTable(const void* words, size_t count) {
  const size_t start = table_.size();
  table_.resize(start + roundUp<size_t>(count, 4));
  if (count != 0) std::memcpy(&table_[start], words, count * 4);
  return static_cast<int64_t>(start);
}

std::string Shader::table(std::span<const int32_t> numbers) {
  std::string name = newName();
  add("fn $name(index: i32) -> i32 { let i = $start + index; return b$slot[i >> 2][i & 3]; }\n",
      {{"name", name}, {"start", addToTable(numbers.data(), numbers.size())}, {"slot", text(tableSlot())}});
  return name;
}

std::string Shader::table(std::span<const float> numbers) {
  const std::string bits = table({reinterpret_cast<const int32_t*>(numbers.data()), numbers.size()});
  add("fn $bits_real(index: i32) -> f32 { return bitcast<f32>($bits(index)); }\n", {{"bits", bits}});
  return bits + "_real";
}

std::string Shader::floatWeights(ValueId constant, const std::string& form, size_t floats,
                                 std::function<void(const Tensor& source, float* packed)> pack) {
  const bool half = lowering.options.float16;
  const Tensor& source = graph.tensor(constant);
  const auto buffer =
      lowering.ledger.weights(source, form, floats * (half ? 2 : 4), [=, pack = std::move(pack)](uint8_t* target) {
        if (!half) return pack(source, reinterpret_cast<float*>(target));
        std::vector<float> wide(floats);
        pack(source, wide.data());
        std::ranges::transform(wide, reinterpret_cast<uint16_t*>(target), floatToHalf);
      });
  std::string name = newName();
  add("fn $name(index: i32) -> vec4f { return vec4f(b$slot[index]); }\n",
      {{"name", name}, {"slot", text(slotFor(kNone, buffer, half ? "f16" : "f32"))}});
  return name;
}

std::string Shader::wordWeights(ValueId constant, const std::string& form, size_t words,
                                std::function<void(const Tensor& source, uint32_t* packed)> pack) {
  const Tensor& source = graph.tensor(constant);
  const auto fill = [source, pack = std::move(pack)](uint8_t* target) {
    pack(source, reinterpret_cast<uint32_t*>(target));
  };
  return text("b", slotFor(kNone, lowering.ledger.weights(source, form, words * 4, fill), "u32"));
}

std::string Shader::fault(std::string_view message) {
  lowering.faults.push_back(text(graph.describe(origins_), ": ", message));
  const size_t slot = slotFor(lowering.status, nullptr, "atomic<i32>");
  slots_[slot].hasVectors = false;
  slots_[slot].binding.isWritten = true;
  return fill("atomicStore(&b$slot[0], $number);", {{"slot", text(slot)}, {"number", lowering.faults.size()}});
}

std::string Shader::addOperand(ValueId value, int64_t columns, bool isWritten) {
  const Place& place = lowering.places[value];
  const Tensor& root = lowering.places[place.root].type;
  const DType dtype = root.dtype();
  const int64_t own = densePitch(place.type.shape());
  Operand operand{newName(),
                  dtype,
                  0,
                  place.offset,
                  columns != 0 && columns != own ? columns : place.pitch,
                  columns != 0 ? columns : own,
                  isWritten};
  if (!root.hasData()) {
    operand.slot = slotFor(place.root, nullptr, lowering.isFloat16(place.root) ? "f16" : wgslType(dtype));
    slots_[operand.slot].binding.isWritten |= isWritten;
  } else if (needsBinding(root)) {
    const auto fill = [root](uint8_t* target) {
      convertWords(root, Tensor(wordType(root.dtype()), root.shape()).borrowing(target));
    };
    operand.slot =
        slotFor(kNone, lowering.ledger.weights(root, "plain", toSize(deviceBytes(root)), fill), wgslType(dtype));
  } else {
    const Tensor words = Tensor::allocate(wordType(dtype), root.shape());
    convertWords(root, words);
    operand.slot = tableSlot();
    operand.offset += addToTable(words.data(), words.byteSize() / 4) / (dtype == DType::Int64 ? 2 : 1);
  }
  return operands_.emplace_back(operand).name;
}

std::string Shader::inlineProducer(ValueId value) {
  const Node& producer = *graph.producer(value);
  mergeOrigins(origins_, producer.origins);
  std::string computed = newName();
  kernelFor(graph.call(producer))->define(*this, producer, computed);
  const int64_t columns = densePitch(graph.shape(value));
  if (columns % 4 == 0) return computed;
  std::string name = newName();
  add(R"(fn $name_four(row: i32, column: i32) -> $Four {
  var four = $computed_four(row, column);
  for (var lane = 1; lane < 4; lane++) { four[lane] = select($One(), four[lane], column + lane < $columns); }
  return four;
}
)",
      {{"name", name},
       {"computed", computed},
       {"columns", columns},
       {"One", wgslType(graph.tensor(value).dtype())},
       {"Four", wgslTypeOfFour(graph.tensor(value).dtype())}});
  return name;
}

std::string Shader::read(ValueId value, int64_t columns) {
  return lowering.inlined[value] ? inlineProducer(lowering.places[value].root) : addOperand(value, columns, false);
}

std::string Shader::write(ValueId value, int64_t columns) { return addOperand(value, columns, true); }

void Shader::finishEach(std::string_view kernel, int64_t count, std::string_view body, Parameters parameters) {
  const std::string guard = fill("if (thread >= $count) { return; }\n", {{"count", count}});
  finish(kernel, ceilDivide(count, kThreadsPerGroup), kThreadsPerGroup, guard + std::string(body), parameters);
}

void Shader::finish(std::string_view kernel, int64_t groups, int64_t threads, std::string_view body,
                    Parameters parameters) {
  const int64_t down = ceilDivide(groups, kMaxGroupsPerAxis);
  const int64_t across = ceilDivide(groups, down);
  add(R"(@compute @workgroup_size($threads)
fn main(@builtin(workgroup_id) groupId: vec3u, @builtin(local_invocation_index) localId: u32) {
let group = i32(groupId.y) * $across + i32(groupId.x);
if (group >= $groups) { return; }
let local = i32(localId);
let thread = group * $threads + local;
$prologue$body
}
)",
      {{"threads", text(threads)},
       {"across", across},
       {"groups", groups},
       {"prologue", prologue_},
       {"body", fill(body, parameters)}});
  chooseVectors();
  std::string accessors;
  for (const Operand& operand : operands_) accessors += accessorsOf(operand);
  if (tableSlot_) {
    slots_[*tableSlot_].binding.buffer = lowering.ledger.addConstant(
        table_.size() * 4,
        [words = table_](uint8_t* target) { std::ranges::copy(words, reinterpret_cast<int32_t*>(target)); });
  }

  uniforms_.resize(roundUp<size_t>(uniforms_.size(), 4));
  Draft draft{{"", uniforms_, {}, {static_cast<uint32_t>(across), static_cast<uint32_t>(down)}}, {}, kernel, origins_};
  std::string& code = draft.dispatch.code;
  if (std::ranges::count(slots_, "f16", &Slot::type) != 0) code = "enable f16;\n";
  code += text("@group(0) @binding(0) var<uniform> u: array<vec4i, ", uniforms_.size() / 4, ">;\n");
  for (size_t i = 0; i < slots_.size(); ++i) {
    const Slot& slot = slots_[i];
    code += text("@group(0) @binding(", i + 1, ") var<storage, ", slot.binding.isWritten ? "read_write" : "read", "> b",
                 i, ": array<", slot.hasVectors ? text("vec4<", slot.type, ">") : slot.type, ">;\n");
    draft.dispatch.bindings.push_back(slot.binding);
    draft.roots.push_back(slot.root);
  }
  code += accessors + declarations_;
  lowering.drafts.push_back(std::move(draft));
}

}  // namespace ocellus::webgpu
