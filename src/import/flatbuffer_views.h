// Views of FlatBuffers fields, in which an absent field is empty. The buffer must have been verified.
#pragma once

#include <flatbuffers/flatbuffers.h>

#include <cstring>
#include <span>
#include <string_view>

#include "base/buffer.h"
#include "base/error.h"
#include "tensor/dims.h"

namespace ocellus {

inline std::string_view viewOf(const flatbuffers::String* string) {
  return string ? std::string_view(string->c_str(), string->size()) : std::string_view();
}

/// The verifier checks alignment to four bytes only; read wider numbers through `bytesOf`.
template <class T>
  requires(std::is_arithmetic_v<T> && sizeof(T) <= 4)
std::span<const T> viewOf(const flatbuffers::Vector<T>* vector) {
  return vector ? std::span(vector->data(), vector->size()) : std::span<const T>();
}

template <class T>
Bytes bytesOf(const flatbuffers::Vector<T>* vector) {
  return vector ? Bytes(vector->Data(), vector->size() * sizeof(T)) : Bytes();
}

inline Dims dimsOf(const flatbuffers::Vector<int32_t>* vector) {
  Dims dims;
  for (const int32_t value : viewOf(vector)) dims.append(value);
  return dims;
}

inline Dims dimsOf(const flatbuffers::Vector<int64_t>* vector) {
  Dims dims;
  for (Bytes rest = bytesOf(vector); !rest.empty(); rest = rest.subspan(sizeof(int64_t))) {
    int64_t value = 0;
    std::memcpy(&value, rest.data(), sizeof value);
    dims.append(value);
  }
  return dims;
}

template <class T>
size_t countOf(const flatbuffers::Vector<T>* vector) {
  return vector ? vector->size() : 0;
}

/// An element of a vector of tables or strings. Throws INVALID_MODEL, naming `what`.
template <class T>
const T& itemOf(const flatbuffers::Vector<flatbuffers::Offset<T>>* vector, int64_t index, const char* what) {
  require(index >= 0 && index < static_cast<int64_t>(countOf(vector)), "there is no ", what, " number ", index);
  return *vector->Get(static_cast<flatbuffers::uoffset_t>(index));
}

/// The table, or one in which every field has its default.
template <class Table>
const Table& orDefaults(const Table* table) {
  // A vtable with no fields, and a table that points back at it.
  alignas(4) static constexpr uint8_t kEmpty[] = {4, 0, 4, 0, 4, 0, 0, 0};
  return table ? *table : *reinterpret_cast<const Table*>(kEmpty + 4);
}

template <class Root>
const Root& verifiedRoot(Bytes file, const char* format) {
  flatbuffers::Verifier verifier(file.data(), file.size());
  require(verifier.VerifyBuffer<Root>(nullptr), "the ", format, " file is cut off or damaged");
  return *flatbuffers::GetRoot<Root>(file.data());
}

}  // namespace ocellus
