// One workgroup runs one direction of one sequence through all its steps, with the state in shared memory.
#include "ops/recurrent.h"

#include <algorithm>
#include <bit>

#include "backend/webgpu/expressions.h"

namespace ocellus::webgpu {
namespace {

using enum ops::RecurrentCall::Input;

constexpr size_t kMaxThreads = 256;
/// Four vectors of this size fill the shared memory.
constexpr size_t kMaxSize = 1024;

/// By Activation::Kind.
constexpr std::string_view kActivations[] = {
    "real_sigmoid(x)",      "real_tanh(x)",           "$a * x + $b",
    "min(max(x, $a), $b)",  "saturate($a * x + $b)",  "select(x, $a * x, x < 0)",
    "select(0, x, x > $a)", "$a * real_tanh($b * x)", "select(x, $a * (exp(x) - 1), x < 0)",
    "x / (1 + abs(x))",     "real_softplus(x)",
};

constexpr std::string_view kGru = R"(let update = gate(d, x[0] + r[0]);
next[i] = update * hidden[i] + (1 - update) * candidate(d, x[2] + r[2] * $reset);)";

constexpr std::string_view kLstm = R"(let sums = x + r + peepholes * state[i];
let input = $input;
let forget = $forget;
state[i] = clamp(forget * state[i] + input * candidate(d, sums[3]), -$clip, $clip);
next[i] = gate(d, x[1] + r[1] + peepholes[1] * state[i]) * output(d, state[i]);)";

double finite(double bound) { return std::clamp(bound, -3e38, 3e38); }

/// Adds `gate`, `candidate` and `output`, which take the direction and a number.
void defineActivations(Shader& shader, const Call& call) {
  for (const Function function : {Function::Sigmoid, Function::Tanh, Function::Softplus}) {
    wgslCall(shader, function, std::array{Expression{"x", DType::Float32}}, DType::Float32);
  }
  for (const auto& [name, role] : {std::pair{"gate", &CellActivations::gates},
                                   {"candidate", &CellActivations::candidate},
                                   {"output", &CellActivations::output}}) {
    const auto bodyOf = [&](size_t direction) {
      const auto [kind, alpha, beta] = ops::cellOf(call, direction, nullptr).activations.*role;
      return shader.fill(kActivations[static_cast<size_t>(kind)], {{"a", finite(alpha)}, {"b", finite(beta)}});
    };
    shader.add(R"(fn $name(d: i32, sum: f32) -> f32 {
  let x = clamp(sum, -$clip, $clip);
  if (d == 0) { return $first; }
  return $second;
}
)",
               {{"name", name},
                {"clip", finite(role == &CellActivations::output ? call.real("cell_clip") : call.real("gate_clip"))},
                {"first", bodyOf(0)},
                {"second", bodyOf(1)}});
  }
}

/// The weights of all gates from element `k` of the state to element `i`. Constant ones are one
/// vector, beside those of the neighbouring threads.
std::string weightsOf(Shader& shader, const Node& node, const ops::RecurrentCall& layer) {
  const ValueId weight = node.inputs[kWeight];
  if (!shader.graph.tensor(weight).hasData()) {
    return withLanes(shader, "vec4f(`$w_one(d * $width + min(# * $size, $width - $size) + i, k)`)",
                     {{"w", shader.read(weight)}, {"width", layer.width}, {"size", layer.size}});
  }
  const auto pack = [size = layer.size, width = layer.width](const Tensor& source, float* packed) {
    for (size_t at = 0, count = source.count(); at < count; ++at) {
      const size_t row = at / size;
      packed[((row / width * size + at % size) * size + row % size) * 4 + row % width / size] = source.floats()[at];
    }
  };
  return shader.fill("$w((d * $size + k) * $size + i)",
                     {{"w", shader.floatWeights(weight, "gates", layer.directions * layer.size * layer.size * 4, pack)},
                      {"size", layer.size}});
}

/// Statements that make `next[i]` of the gates' inputs `x` and their recurrent products `r`.
std::string stepOf(Shader& shader, const Call& call) {
  using enum CellKind;
  const auto kind = call.choice<CellKind>("kind");
  if (kind == Rnn) return "next[i] = candidate(d, x[0] + r[0]);";
  return shader.fill(ops::gateCount(kind) == 3 ? kGru : kLstm,
                     {{"reset", kind == Gru ? "1" : "gate(d, x[1] + r[1])"},
                      {"input", kind == LstmInputFromForget ? "1 - gate(d, sums[2])" : "gate(d, sums[0])"},
                      {"forget", kind == LstmForgetFromInput ? "1 - input" : "gate(d, sums[2])"},
                      {"clip", finite(call.real("cell_clip"))}});
}

void lower(Lowering& lowering, const Node& node) {
  const Call call = lowering.graph.call(node);
  const ops::RecurrentCall layer(call);
  const size_t gates = layer.width / layer.size;
  const bool resetsFirst = call.choice<CellKind>("kind") == CellKind::Gru;
  const size_t room = std::bit_ceil(layer.size);
  const size_t threads = std::min(room, kMaxThreads);
  Shader shader(lowering, node);
  const auto initial = [&](size_t input) {
    const bool isGiven = call.inputs[input] && call.input(input).count() != 0;
    return isGiven ? text("select(0, ", shader.read(node.inputs[input]), "_one(group, i), length > 0)") : "0";
  };
  // Element `i` of each of the first gates, in a row of an input.
  const auto gatesOf = [&](size_t input, std::string_view row, size_t count) {
    if (!call.inputs[input]) return std::string("vec4f()");
    return withLanes(
        shader, "vec4f(`$x_at(($row * $count + min(#, $count - 1)) * $size + i)`)",
        {{"x", shader.read(node.inputs[input])}, {"row", row}, {"count", text(count)}, {"size", layer.size}});
  };
  for (const char* name : {"hidden", "state", "next", "reset"}) {
    shader.add(text("var<workgroup> ", name, ": array<f32, ", room, ">;\n"));
  }
  defineActivations(shader, call);
  shader.add(R"(fn products(d: i32, i: i32, isReset: bool) -> vec4f {
  var sums = $bias;
  for (var k = 0; k < $size; k++) {
    var factors = vec4f(hidden[k]);
    if (isReset) { factors.z = reset[k]; }
    sums += $weights * factors;
  }
  return sums;
}
)",
             {{"bias", gatesOf(kBias, "d", gates)}, {"size", layer.size}, {"weights", weightsOf(shader, node, layer)}});
  const bool hasLengths = call.inputs[kLengths] != nullptr;
  shader.finish(
      "recurrent", static_cast<int64_t>(layer.directions * layer.batch), static_cast<int64_t>(threads), R"(
let d = group / $batch;
var length = $length;
if (u32(length) > u32($steps)) { $fault length = 0; }
$each { hidden[i] = $hidden; state[i] = $state; }
for (var step = 0; step < $steps; step++) {
  let time = select(step, length - 1 - step, step < length && (d == 1 || $isBackward != 0));
  let at = (time * $batch + group % $batch) * $directions + d;
  if (step >= length) { $each { $y_setAt(at * $size + i, 0); } continue; }
  workgroupBarrier();
  if ($resetsFirst) {
    $each { reset[i] = gate(d, ($x + products(d, i, false))[1]) * hidden[i]; }
    workgroupBarrier();
  }
  $each { let x = $x; let r = products(d, i, $resetsFirst); let peepholes = vec4f($peepholes.xyz, 0); $step }
  workgroupBarrier();
  $each { hidden[i] = next[i]; $y_setAt(at * $size + i, next[i]); }
}
$each { $last_setOne(group, i, hidden[i]); $cell })",
      {{"batch", layer.batch},
       {"length",
        hasLengths ? readIndices(shader, node.inputs[kLengths]) + "(group % " + shader.fill("$n)", {{"n", layer.batch}})
                   : shader.fill("$n", {{"n", layer.steps}})},
       {"steps", layer.steps},
       {"fault", hasLengths ? shader.fault("a sequence length is negative, or more than the input's steps") : ""},
       {"each",
        shader.fill("for (var i = local; i < $size; i += $threads)", {{"size", layer.size}, {"threads", threads}})},
       {"hidden", initial(kHidden)},
       {"state", initial(kCell)},
       {"isBackward", layer.isBackward(0)},
       {"directions", layer.directions},
       {"y", shader.write(node.outputs[0])},
       {"size", layer.size},
       {"resetsFirst", resetsFirst ? "true" : "false"},
       {"x", gatesOf(kProjected, "at", gates)},
       {"peepholes", gatesOf(kPeepholes, "d", 3)},
       {"step", stepOf(shader, call)},
       {"last", shader.write(node.outputs[1])},
       {"cell", gates == 4 ? text(shader.write(node.outputs[2]), "_setOne(group, i, state[i]);") : ""}});
}

bool supports(const Call& call) {
  if (call.op != &ops::kRecurrent) return false;
  // Without lengths there is no fault to report, which frees a binding.
  size_t bindings = call.inputs[kLengths] ? 1 : 0;
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    bindings += call.inputs[i] && (i == kWeight || needsBinding(call.input(i))) ? 1 : 0;
  }
  for (const Tensor& output : call.outputs) bindings += output.count() != 0 ? 1 : 0;
  return bindings <= kMaxTensorBindings + 1 && ops::RecurrentCall(call).size <= kMaxSize;
}

}  // namespace

const Kernel kRecurrentKernel{.supports = supports, .lower = lower, .packs = 1 << kWeight, .countsBindings = true};

}  // namespace ocellus::webgpu
