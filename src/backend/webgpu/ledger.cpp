#include "backend/webgpu/ledger.h"

#include "base/arithmetic.h"
#include "base/error.h"

namespace ocellus::webgpu {

std::shared_ptr<Batch> Ledger::addBatch() {
  std::erase_if(buffers_, [](const Entry& entry) { return entry.buffer.expired(); });
  auto batch = std::make_shared<Batch>(Batch{++lastId_});
  batches_.push_back(batch);
  return batch;
}

std::shared_ptr<const DeviceBuffer> Ledger::findOrAdd(std::string key, size_t bytes,
                                                      std::function<void(uint8_t*)> fill) {
  for (const Entry& entry : buffers_) {
    if (!key.empty() && entry.key == key && !entry.buffer.expired()) return entry.buffer.lock();
  }
  // Any buffer may be bound as an array of vectors.
  const size_t whole = roundUp<size_t>(std::max<size_t>(bytes, 1), 16);
  auto buffer = std::make_shared<const DeviceBuffer>(DeviceBuffer{++lastId_, whole, std::move(fill)});
  buffers_.push_back({std::move(key), buffer});
  return buffer;
}

std::shared_ptr<const DeviceBuffer> Ledger::addConstant(size_t bytes, std::function<void(uint8_t*)> fill) {
  return findOrAdd("", bytes, std::move(fill));
}

std::shared_ptr<const DeviceBuffer> Ledger::weights(const Tensor& source, const std::string& form, size_t bytes,
                                                    std::function<void(uint8_t*)> fill) {
  return findOrAdd(text(reinterpret_cast<uintptr_t>(source.data()), source, form), bytes, std::move(fill));
}

std::shared_ptr<const DeviceBuffer> Ledger::workspace(size_t bytes, size_t ordinal) {
  return findOrAdd(text(bytes, "#", ordinal), bytes, nullptr);
}

std::vector<uint32_t> Ledger::liveBatches() {
  std::erase_if(batches_, [](const auto& batch) { return batch.expired(); });
  std::vector<uint32_t> ids;
  ids.reserve(batches_.size());
  for (const auto& batch : batches_) ids.push_back(batch.lock()->id);
  return ids;
}

std::shared_ptr<const Batch> Ledger::batch(uint32_t id) const {
  for (const auto& entry : batches_) {
    if (auto found = entry.lock(); found && found->id == id) return found;
  }
  fail(ErrorCode::InvalidInput, "there is no batch number ", id);
}

std::shared_ptr<const DeviceBuffer> Ledger::buffer(uint32_t id) const {
  for (const Entry& entry : buffers_) {
    if (auto found = entry.buffer.lock(); found && found->id == id) return found;
  }
  fail(ErrorCode::InvalidInput, "there is no buffer number ", id);
}

}  // namespace ocellus::webgpu
