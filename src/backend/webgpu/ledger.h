#pragma once

#include "backend/webgpu/records.h"

namespace ocellus::webgpu {

/// The buffers and batches of one session's plans, by the numbers that the executor knows them by.
/// Plans own them; this only finds them.
class Ledger {
 public:
  /// The batch that a waiting run needs carried out.
  uint32_t pending = 0;
  /// The transfers that this run leaves out, since the executor copies on the device instead.
  std::vector<const Transfer*> bypassed;

  std::shared_ptr<Batch> addBatch();
  std::shared_ptr<const DeviceBuffer> addConstant(size_t bytes, std::function<void(uint8_t*)> fill);
  /// One form of a constant, which all plans share. `fill` must keep `source` alive.
  std::shared_ptr<const DeviceBuffer> weights(const Tensor& source, const std::string& form, size_t bytes,
                                              std::function<void(uint8_t*)> fill);
  /// Working memory. Plans never run at once, so each one's n-th buffer of a size is the same.
  std::shared_ptr<const DeviceBuffer> workspace(size_t bytes, size_t ordinal);

  /// In the order in which they were made.
  std::vector<uint32_t> liveBatches();
  /// These throw INVALID_INPUT for a number that is not live.
  std::shared_ptr<const Batch> batch(uint32_t id) const;
  std::shared_ptr<const DeviceBuffer> buffer(uint32_t id) const;

 private:
  struct Entry {
    /// Empty for a buffer that is not shared.
    std::string key;
    std::weak_ptr<const DeviceBuffer> buffer;
  };

  std::shared_ptr<const DeviceBuffer> findOrAdd(std::string key, size_t bytes, std::function<void(uint8_t*)> fill);

  uint32_t lastId_ = 0;
  std::vector<Entry> buffers_;
  std::vector<std::weak_ptr<const Batch>> batches_;
};

}  // namespace ocellus::webgpu
