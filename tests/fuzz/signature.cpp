// The signature parser, and every query on what it accepts.
#include "refusal.h"
#include "signature/schema_info.h"

namespace ocellus::fuzz {
namespace {

constexpr size_t kMaxSlots = 6;

void askAll(const SchemaInfo& info) {
  std::vector<Slot> slots;
  for (size_t i = 0; i < kMaxSlots; ++i) {
    if (i < info.signature().arguments.size()) slots.push_back(Slot::input(i));
    if (i < info.signature().results.size()) slots.push_back(Slot::output(i));
  }
  info.is_mutable();
  info.is_nondeterministic();
  for (const Slot a : slots) {
    info.is_mutable(a);
    for (const Slot b : slots) {
      info.may_alias(a, b);
      info.may_contain_alias(a, b);
    }
  }
}

void trySignature(std::string_view source) {
  SchemaInfo info = SchemaInfo::parse(source);
  askAll(info);
  for (const Argument& argument : info.signature().arguments) {
    const size_t choice = argument.name.size();
    info.addArgumentValue(argument.name, {choice % 2 == 0, choice % 3, {choice % 4}});
  }
  askAll(info);
}

}  // namespace
}  // namespace ocellus::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  ocellus::fuzz::mayRefuse([&] { ocellus::fuzz::trySignature({reinterpret_cast<const char*>(data), size}); });
  return 0;
}
