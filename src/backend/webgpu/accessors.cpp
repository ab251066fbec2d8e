// The part of Shader that writes the functions through which kernels reach tensors.
#include "backend/webgpu/shader.h"
#include "backend/webgpu/words.h"

namespace ocellus::webgpu {
namespace {

struct Accessor {
  std::string_view name;
  std::string_view code;
};

/// They build on `$v_raw` and `$v_setRaw`.
constexpr Accessor kAccessors[] = {
    {"_one", "fn $v_one(row: i32, column: i32) -> $One { return $v_raw(row * $pitch + column); }\n"},
    {"_at", "fn $v_at(index: i32) -> $One { return $v_raw($spread); }\n"},
    {"_setOne", "fn $v_setOne(row: i32, column: i32, x: $One) { $v_setRaw(row * $pitch + column, x); }\n"},
    {"_setAt", "fn $v_setAt(index: i32, x: $One) { $v_setRaw($spread, x); }\n"},
};

constexpr std::string_view kFourOfScalars = R"(fn $v_four(row: i32, column: i32) -> $Four {
  let i = row * $pitch + column;
  let left = $columns - column;
  return $Four($v_raw(i), select($One(), $v_raw(i + min(1, left - 1)), left > 1),
    select($One(), $v_raw(i + min(2, left - 1)), left > 2), select($One(), $v_raw(i + min(3, left - 1)), left > 3));
}
)";

constexpr std::string_view kSetFourScalars = R"(fn $v_setFour(row: i32, column: i32, x: $Four) {
  let i = row * $pitch + column;
  let left = $columns - column;
  $v_setRaw(i, x[0]);
  if (left > 1) { $v_setRaw(i + 1, x[1]); }
  if (left > 2) { $v_setRaw(i + 2, x[2]); }
  if (left > 3) { $v_setRaw(i + 3, x[3]); }
}
)";

bool isAligned(int64_t offset, int64_t pitch, int64_t columns) { return (offset | pitch | columns) % 4 == 0; }

}  // namespace

bool Shader::uses(const Operand& operand, std::string_view accessor) const {
  return declarations_.find(text(operand.name, accessor, "(")) != std::string::npos;
}

/// Writing one lane of a vector may write them all, so a buffer that gets single elements is scalars.
void Shader::chooseVectors() {
  for (const Operand& operand : operands_) {
    if (operand.slot == tableSlot_) continue;
    const bool writesOne = uses(operand, "_setOne") || uses(operand, "_setAt") || uses(operand, "_setRaw");
    const bool takesFour = uses(operand, "_four") || uses(operand, "_setFour");
    if (writesOne || !takesFour || operand.dtype == DType::Int64 ||
        !isAligned(operand.offset, operand.pitch, operand.columns)) {
      slots_[operand.slot].hasVectors = false;
    }
  }
}

std::string Shader::accessorsOf(const Operand& operand) {
  const Slot& slot = slots_[operand.slot];
  const bool inTable = operand.slot == tableSlot_;
  const bool vectors =
      slot.hasVectors && operand.dtype != DType::Int64 && isAligned(operand.offset, operand.pitch, operand.columns);
  const std::string buffer = text("b", operand.slot);
  // Conversion to f16 is not defined beyond its range.
  const auto stored = [&](std::string_view wide, std::string_view narrow) {
    return slot.type == "f16" ? text(narrow, "(clamp(x, ", wide, "(-65504), ", wide, "(65504)))") : "x";
  };

  std::string element = slot.hasVectors ? "$b[i >> 2][i & 3]" : "$b[i]";
  if (inTable && operand.dtype == DType::Int64) element = "vec2i($b[i >> 1][(i & 1) * 2], $b[i >> 1][(i & 1) * 2 + 1])";
  std::string code = text("fn $v_raw(offset: i32) -> $One { let i = $start + offset; return ",
                          inTable ? "bitcast<$One>(" : "$One(", element, "); }\n");
  if (operand.isWritten && !slot.hasVectors) {
    code += text("fn $v_setRaw(offset: i32, x: $One) { $b[$start + offset] = ", stored("f32", "f16"), "; }\n");
  }
  for (const Accessor& accessor : kAccessors) {
    if (!uses(operand, accessor.name)) continue;
    code += accessor.code;
    if (const size_t mark = code.find("$spread"); mark != std::string::npos) {
      code.replace(mark, 7,
                   operand.pitch == operand.columns ? "index" : "index / $columns * $pitch + index % $columns");
    }
  }
  constexpr std::string_view kVector = "$b[($start + row * $pitch + column) >> 2]";
  if (uses(operand, "_four")) {
    code += vectors ? text("fn $v_four(row: i32, column: i32) -> $Four { return ",
                           inTable ? "bitcast<$Four>(" : "$Four(", kVector, "); }\n")
                    : kFourOfScalars;
  }
  if (uses(operand, "_setFour")) {
    code += vectors ? text("fn $v_setFour(row: i32, column: i32, x: $Four) { ", kVector, " = ",
                           stored("vec4f", "vec4h"), "; }\n")
                    : kSetFourScalars;
  }
  return fill(code, {{"v", operand.name},
                     {"b", buffer},
                     {"One", wgslType(operand.dtype)},
                     {"Four", wgslTypeOfFour(operand.dtype)},
                     {"start", operand.offset},
                     {"pitch", operand.pitch},
                     {"columns", operand.columns}});
}

}  // namespace ocellus::webgpu
