// Changes to model files that leave them well-formed, so that a case gets past the parser.
#include <algorithm>
#include <cstring>

#define protozero_assert(condition)
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "import/onnx/onnx.h"
#include "random.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t maxSize);

namespace ocellus::fuzz {
namespace {

/// Keeps the length, since the offsets of FlatBuffers count bytes. Weights are mostly passed over.
void overwrite(std::string& bytes, Random& random) {
  if (bytes.empty()) return;
  const size_t width = pick({1, 1, 1, 4, 4, 8}, random);
  size_t at = random() % bytes.size();
  for (int tries = 0; tries < 4 && static_cast<uint8_t>(bytes[at]) >= 64; ++tries) at = random() % bytes.size();
  at -= at % width;
  int64_t value = random() % 8 == 0 ? pick<int64_t>({0x7F800000, 0x7FC00000, 0x7F000000, 0xBF800000}, random)
                                    : awkwardInteger(random);
  if (width == 1) value = pick<int64_t>({value, bytes[at] + 1, bytes[at] - 1, static_cast<int64_t>(random())}, random);
  std::memcpy(&bytes[at], &value, std::min(width, bytes.size() - at));
}

struct Field {
  uint32_t number;
  protozero::pbf_wire_type type;
  uint64_t integer = 0;
  std::string bytes = {};
};

/// Empty unless the bytes are a message, as far as ONNX uses protobuf.
std::vector<Field> fieldsOf(const std::string& message) {
  using enum protozero::pbf_wire_type;
  std::vector<Field> fields;
  try {
    for (protozero::pbf_reader reader(message); reader.next();) {
      Field& field = fields.emplace_back(Field{reader.tag(), reader.wire_type()});
      if (field.number == 0 || field.number > 30 || field.type == fixed64) return {};
      if (field.type == length_delimited) {
        field.bytes = reader.get_string();
      } else {
        field.integer = field.type == varint ? reader.get_uint64() : reader.get_fixed32();
      }
    }
  } catch (const protozero::exception&) {
    return {};
  }
  return fields;
}

/// Drops, repeats or changes one field, at any depth.
void mutateMessage(std::string& message, Random& random) {
  using enum protozero::pbf_wire_type;
  static const std::vector<std::string_view> kOperators = onnx::operatorNames();
  if (std::ranges::count(kOperators, message) != 0) {
    message = kOperators[random() % kOperators.size()];
    return;
  }
  std::vector<Field> fields = fieldsOf(message);
  if (fields.empty()) return overwrite(message, random);
  const auto any = [&] { return fields.begin() + static_cast<ptrdiff_t>(random() % fields.size()); };
  // Names are short, and changing one only breaks a link.
  auto field = any();
  for (int tries = 0; tries < 2 && field->type == length_delimited && field->bytes.size() < 4; ++tries) field = any();
  const auto choice = random() % (field->bytes.size() > 30 ? 40 : 10);
  if (choice == 0) {
    fields.erase(field);
  } else if (choice == 1) {
    fields.insert(field, Field(*any()));
  } else if (field->type == length_delimited) {
    mutateMessage(field->bytes, random);
  } else {
    field->integer = field->type == varint ? awkwardInteger(random) : random() % 512 << 23;
  }
  message.clear();
  protozero::pbf_writer writer(message);
  for (const auto& [number, type, integer, bytes] : fields) {
    if (type == length_delimited) writer.add_string(number, bytes);
    if (type == varint) writer.add_uint64(number, integer);
    if (type == fixed32) writer.add_fixed32(number, static_cast<uint32_t>(integer));
  }
}

}  // namespace
}  // namespace ocellus::fuzz

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t maxSize, unsigned seed) {
  ocellus::fuzz::Random random(seed);
  if (random() % 16 == 0) return LLVMFuzzerMutate(data, size, maxSize);
  std::string file(data, data + size);
  ocellus::fuzz::mutateMessage(file, random);
  if (file.size() > maxSize) return size;
  std::ranges::copy(file, data);
  return file.size();
}
