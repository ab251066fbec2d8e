// The field numbers are those of onnx.proto. A field with an unexpected wire type is skipped.
#include "import/onnx/proto.h"

#include <bit>
#include <charconv>
#include <cstring>

// protozero asserts that a field number is valid, and a damaged file must not abort the program.
#define protozero_assert(condition)
#include <protozero/pbf_reader.hpp>

#include "base/arithmetic.h"
#include "base/error.h"
#include "import/onnx/narrow_integers.h"

namespace ocellus::onnx {
namespace {

using protozero::pbf_reader;
using protozero::pbf_wire_type;

/// One field of a message.
struct Field {
  uint32_t number;
  pbf_wire_type type;
  /// The value of a varint, or the bits of a fixed-width number.
  uint64_t bits = 0;
  std::string_view bytes = {};

  bool isBytes(uint32_t wanted) const { return number == wanted && type == pbf_wire_type::length_delimited; }
  bool isNumber(uint32_t wanted) const { return number == wanted && type != pbf_wire_type::length_delimited; }
  int64_t integer() const { return static_cast<int64_t>(bits); }
};

void forEachField(std::string_view message, FunctionRef<void(const Field&)> visit) {
  try {
    pbf_reader reader(message.data(), message.size());
    while (reader.next()) {
      Field field{reader.tag(), reader.wire_type()};
      if (field.number == 0) throw protozero::exception();
      if (field.type == pbf_wire_type::length_delimited) {
        const protozero::data_view view = reader.get_view();
        field.bytes = {view.data(), view.size()};
      } else if (field.type == pbf_wire_type::varint) {
        field.bits = reader.get_uint64();
      } else {
        field.bits = field.type == pbf_wire_type::fixed32 ? reader.get_fixed32() : reader.get_fixed64();
      }
      visit(field);
    }
  } catch (const protozero::exception&) {
    fail(ErrorCode::InvalidModel, "the .onnx file is cut off or damaged");
  }
}

/// Repeated numbers come packed or one by one.
void appendIntegers(const Field& field, std::vector<int64_t>& values) {
  if (field.type != pbf_wire_type::length_delimited) return values.push_back(field.integer());
  const char* const end = field.bytes.data() + field.bytes.size();
  for (const char* next = field.bytes.data(); next != end;)
    values.push_back(static_cast<int64_t>(protozero::decode_varint(&next, end)));
}

template <class T>
void appendFixed(const Field& field, std::vector<T>& values) {
  const bool packed = field.type == pbf_wire_type::length_delimited;
  const size_t count = packed ? field.bytes.size() / sizeof(T) : 1;
  if (count == 0) return;
  values.resize(values.size() + count);
  std::memcpy(&values[values.size() - count], packed ? static_cast<const void*>(field.bytes.data()) : &field.bits,
              count * sizeof(T));
}

/// The last occurrence of a field that holds a string or a message.
std::optional<std::string_view> bytesField(std::string_view message, uint32_t number) {
  std::optional<std::string_view> found;
  forEachField(message, [&](const Field& field) {
    if (field.isBytes(number)) found = field.bytes;
  });
  return found;
}

int64_t integerField(std::string_view message, uint32_t number, int64_t absent) {
  forEachField(message, [&](const Field& field) {
    if (field.isNumber(number)) absent = field.integer();
  });
  return absent;
}

NodeProto parseNode(std::string_view encoded) {
  NodeProto node;
  forEachField(encoded, [&](const Field& field) {
    if (field.isBytes(1)) node.inputs.push_back(field.bytes);
    if (field.isBytes(2)) node.outputs.push_back(field.bytes);
    if (field.isBytes(3)) node.name = field.bytes;
    if (field.isBytes(4)) node.type = field.bytes;
    if (field.isBytes(5)) node.attributes.push_back(parseAttribute(field.bytes));
    if (field.isBytes(7)) node.domain = field.bytes;
    if (field.isBytes(8)) node.overload = field.bytes;
  });
  return node;
}

ValueInfoProto parseValueInfo(std::string_view message) {
  const std::string_view type = bytesField(message, 2).value_or("");
  const std::string_view tensorType = bytesField(type, 1).value_or("");
  ValueInfoProto info{bytesField(message, 1).value_or("")};
  if (!type.empty()) info.elementType = static_cast<int32_t>(integerField(tensorType, 1, 0));
  if (const auto dimensions = bytesField(tensorType, 2)) {
    Shape shape;
    forEachField(*dimensions, [&](const Field& field) {
      if (!field.isBytes(1)) return;
      shape.append(std::max(integerField(field.bytes, 1, kUnknown), kUnknown));
      info.sizeNames.push_back(bytesField(field.bytes, 2).value_or(""));
    });
    info.shape = shape;
  }
  return info;
}

/// The version in an OperatorSetIdProto, if that is for the standard domain.
void readOpset(std::string_view message, int64_t& opset) {
  if (isStandardDomain(bytesField(message, 1).value_or(""))) opset = integerField(message, 2, 0);
}

/// An entry of a TensorProto's external_data.
std::optional<std::string_view> externalEntry(std::string_view tensor, std::string_view key) {
  std::optional<std::string_view> value;
  forEachField(tensor, [&](const Field& field) {
    if (field.isBytes(13) && bytesField(field.bytes, 1) == key) value = bytesField(field.bytes, 2);
  });
  return value;
}

int64_t externalNumber(std::string_view tensor, std::string_view key, int64_t absent) {
  const std::optional<std::string_view> digits = externalEntry(tensor, key);
  if (!digits) return absent;
  int64_t number = -1;
  const char* const end = std::to_address(digits->end());
  require(std::from_chars(std::to_address(digits->begin()), end, number).ptr == end && number >= 0, "the ", key, " '",
          *digits, "' of external data is not a number");
  return number;
}

template <class T>
Bytes asBytes(const T& container) {
  return {reinterpret_cast<const uint8_t*>(container.data()), container.size() * sizeof(container[0])};
}

}  // namespace

AttributeProto parseAttribute(std::string_view encoded) {
  AttributeProto attribute{.encoded = encoded};
  forEachField(encoded, [&](const Field& field) {
    if (field.isBytes(1)) attribute.name = field.bytes;
    if (field.number == 2 || field.number == 7) appendFixed(field, attribute.floats);
    if (field.number == 3 || field.number == 8) appendIntegers(field, attribute.integers);
    if (field.isBytes(9)) attribute.strings.push_back(field.bytes);
    if (field.isBytes(4)) attribute.string = field.bytes;
    if (field.isBytes(5)) attribute.tensor = field.bytes;
    if (field.isBytes(6)) attribute.graph = field.bytes;
    if (field.isBytes(21)) attribute.reference = field.bytes;
    if (field.isBytes(22)) attribute.sparseTensor = field.bytes;
  });
  return attribute;
}

GraphProto parseGraph(std::string_view encoded) {
  GraphProto graph;
  const auto nameOf = [](std::string_view tensor) { return bytesField(tensor, 8).value_or(""); };
  forEachField(encoded, [&](const Field& field) {
    if (field.isBytes(1)) graph.nodes.push_back(parseNode(field.bytes));
    if (field.isBytes(5)) graph.initializers.push_back({nameOf(field.bytes), field.bytes});
    if (field.isBytes(11)) graph.inputs.push_back(parseValueInfo(field.bytes));
    if (field.isBytes(12)) graph.outputs.push_back(parseValueInfo(field.bytes));
    if (field.isBytes(15))
      graph.initializers.push_back({nameOf(bytesField(field.bytes, 1).value_or("")), field.bytes, true});
  });
  return graph;
}

FunctionProto parseFunction(std::string_view encoded) {
  FunctionProto function;
  forEachField(encoded, [&](const Field& field) {
    if (field.isBytes(1)) function.name = field.bytes;
    if (field.isBytes(4)) function.graph.inputs.push_back({field.bytes});
    if (field.isBytes(5)) function.graph.outputs.push_back({field.bytes});
    if (field.isBytes(7)) function.graph.nodes.push_back(parseNode(field.bytes));
    if (field.isBytes(9)) readOpset(field.bytes, function.opset);
    if (field.isBytes(10)) function.domain = field.bytes;
    if (field.isBytes(11)) function.defaults.push_back(parseAttribute(field.bytes));
    if (field.isBytes(13)) function.overload = field.bytes;
  });
  return function;
}

ModelProto parseModel(Bytes file) {
  ModelProto model;
  forEachField({reinterpret_cast<const char*>(file.data()), file.size()}, [&](const Field& field) {
    if (field.isBytes(2)) model.metadata.emplace_back("producerName", field.bytes);
    if (field.isBytes(3)) model.metadata.emplace_back("producerVersion", field.bytes);
    if (field.isBytes(7)) model.graph = parseGraph(field.bytes);
    if (field.isBytes(8)) model.hasOpset = true;
    if (field.isBytes(8)) readOpset(field.bytes, model.opset);
    if (field.isBytes(25)) model.functions.push_back(field.bytes);
    if (field.isBytes(14))
      model.metadata.emplace_back(bytesField(field.bytes, 1).value_or(""), bytesField(field.bytes, 2).value_or(""));
  });
  return model;
}

DType dtypeOf(int64_t elementType) {
  using enum DType;
  static constexpr std::optional<DType> kTypes[] = {
      {},   Float32, Uint8,   Int8,   Uint16, Int16, Int32, Int64,   {},
      Bool, Float32, Float64, Uint32, Uint64, {},    {},    Float32,
  };
  const std::optional<DType> dtype =
      elementType >= 0 && elementType < std::ssize(kTypes) ? kTypes[elementType] : std::nullopt;
  if (!dtype)
    unsupported(elementType == 0 ? "values that are not tensors"
                                 : text("tensors of type ", elementType, elementType == 8 ? " (string)" : ""));
  return *dtype;
}

std::optional<std::string_view> externalFileOf(std::string_view encoded) {
  if (integerField(encoded, 14, 0) == 0) return std::nullopt;
  const std::string_view location = externalEntry(encoded, "location").value_or("");
  require(!location.empty(), "a tensor with external data names no file");
  return location;
}

Tensor parseSparseTensor(std::string_view encoded, const WeightFiles& weights) {
  const Tensor values = parseTensor(bytesField(encoded, 1).value_or(""), weights);
  const Tensor indices = parseTensor(bytesField(encoded, 2).value_or(""), weights);
  std::vector<int64_t> sizes;
  forEachField(encoded, [&](const Field& field) {
    if (field.number == 3) appendIntegers(field, sizes);
  });
  const Tensor dense = Tensor::zeros(values.dtype(), Shape(sizes));
  // An index is a position along each axis, or one in the flat tensor.
  const Shape axes = indices.rank() == 2 ? dense.shape() : Shape{elementCount(dense.shape())};
  require(indices.count() == values.count() * axes.size(), "a sparse tensor has the values ", values,
          " and the indices ", indices);
  for (size_t i = 0, next = 0; i < values.count(); ++i) {
    int64_t position = 0;
    for (const int64_t size : axes) {
      const int64_t index = indices.integer(next++);
      require(index >= 0 && index < size, "the index ", index, " is outside the sparse tensor ", dense);
      position = position * size + index;
    }
    dense.store(static_cast<size_t>(position), values.load(i));
  }
  return dense;
}

int64_t elementTypeOf(std::string_view encodedTensor) { return integerField(encodedTensor, 2, 0); }

Tensor parseTensor(std::string_view encoded, const WeightFiles& weights) {
  dtypeOf(elementTypeOf(encoded));
  return parseInitializer(encoded, weights);
}

Tensor parseInitializer(std::string_view encoded, const WeightFiles& weights) {
  std::vector<int64_t> sizes;
  std::vector<int64_t> integers;
  std::vector<float> floats;
  std::vector<double> doubles;
  std::optional<Bytes> raw;
  int64_t type = 0;
  forEachField(encoded, [&](const Field& field) {
    if (field.number == 1) appendIntegers(field, sizes);
    if (field.isNumber(2)) type = field.integer();
    if (field.number == 4) appendFixed(field, floats);
    if (field.number == 5 || field.number == 7 || field.number == 11) appendIntegers(field, integers);
    if (field.isBytes(9)) raw = asBytes(field.bytes);
    if (field.number == 10) appendFixed(field, doubles);
  });
  const std::optional<NarrowType> narrow = narrowTypeOf(type);
  const DType dtype = narrow ? narrow->dtype : dtypeOf(type);
  const bool isHalf = type == kFloat16 || type == kBfloat16;
  const Shape shape(sizes);
  if (const auto file = externalFileOf(encoded)) {
    const int64_t bits = narrow ? narrow->bits : (isHalf ? 16 : 8 * static_cast<int64_t>(elementSize(dtype)));
    const auto needed = ceilDivide<int64_t>(checkedMultiply(std::max<int64_t>(elementCount(shape), 0), bits), 8);
    raw = weights.read(*file, externalNumber(encoded, "offset", 0), externalNumber(encoded, "length", needed));
  }

  // Narrow integers, and the bits of 16-bit floats, may be stored one to a varint.
  Tensor narrowed;
  if (!raw && !integers.empty()) {
    narrowed = Tensor::allocate(isHalf ? DType::Uint16 : dtype, {std::ssize(integers)});
    for (size_t i = 0; i < integers.size(); ++i) narrowed.store(i, {.integer = integers[i]});
    raw = Bytes(narrowed.data(), narrowed.byteSize());
  }
  const Bytes bytes = raw.value_or(dtype == DType::Float64 ? asBytes(doubles) : asBytes(floats));
  if (narrow) return widenIntegers(*narrow, shape, bytes);
  if (isHalf) return Tensor::widened(shape, bytes, type == kFloat16 ? Half::Float16 : Half::Bfloat16);
  return Tensor::copyOf(dtype, shape, bytes);
}

}  // namespace ocellus::onnx
