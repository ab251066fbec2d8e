// A model file, through import, planning and runs on the CPU, and through shader generation.
#include <algorithm>
#include <cstring>
#include <limits>

#include "base/error.h"
#include "graph/printer.h"
#include "import/mnn/mnn.h"
#include "import/onnx/onnx.h"
#include "import/tflite/tflite.h"
#include "random.h"
#include "refusal.h"
#include "runtime/session.h"

#ifndef FUZZED_FORMAT
#define FUZZED_FORMAT onnx
#endif

namespace ocellus::fuzz {
namespace {

/// A model may loop for ever.
constexpr int kMaxSteps = 400;

/// Mostly small numbers, which do as indices and sizes, and at times the worst ones.
void fill(const Tensor& tensor, Random& random) {
  using Real = std::numeric_limits<float>;
  constexpr float kReals[] = {
      0, -3, 1e4F, 3e9F, 1e-30F, Real::max(), Real::infinity(), -Real::infinity(), Real::quiet_NaN()};
  const bool isWild = random() % 4 == 0;
  const unsigned range = 1 + random() % 5;
  const unsigned least = random() % 2;
  const size_t count = std::min<size_t>(tensor.count(), 256);
  for (size_t i = 0; i < count; ++i) {
    const bool isWorst = isWild && random() % 3 == 0;
    tensor.store(i, isWorst ? Scalar{pick(kReals, random), awkwardInteger(random)}
                            : Scalar{static_cast<double>(random() % (8 * range)) / 8,
                                     static_cast<int64_t>(least + random() % range)});
  }
  const size_t filled = count * elementSize(tensor.dtype());
  std::memset(tensor.data() + filled, 0, tensor.byteSize() - filled);
}

std::vector<Shape> shapesFor(const Model& model, bool resizes, Random& random) {
  const int64_t open = pick<int64_t>({0, 1, 1, 2, 3, 4, 5, 8}, random);
  std::vector<Shape> shapes;
  for (const TensorInfo& input : model.inputs) {
    Shape& shape = shapes.emplace_back(input.shape);
    for (int64_t& size : shape) {
      if (size == kUnknown || (resizes && random() % 4 == 0)) size = open;
    }
  }
  return shapes;
}

void fillConstants(webgpu::Ledger& ledger) {
  for (const uint32_t id : ledger.liveBatches()) {
    for (const webgpu::Dispatch& dispatch : ledger.batch(id)->dispatches) {
      for (const auto& [buffer, isWritten] : dispatch.bindings) {
        if (buffer->fill) buffer->fill(Buffer(static_cast<int64_t>(buffer->bytes)).data());
      }
    }
  }
}

std::string_view asText(Bytes bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }

/// ASan fills new memory with this byte. In a result, it would be whatever another session had left there.
bool showsFreshMemory(const Tensor& output, Bytes file) {
  const std::string_view bytes = asText({output.data(), output.byteSize()});
  if (elementSize(output.dtype()) < 4 || asText(file).find("\xbe\xbe\xbe") != std::string_view::npos) return false;
  return bytes.find("\xbe\xbe\xbe\xbe") % 4 == 0;
}

void run(Session& session, Bytes file, bool resizes, Random& random) {
  for (const Tensor& input : session.bind(shapesFor(session.model(), resizes, random))) fill(input, random);
  if (session.ledger()) return fillConstants(*session.ledger());
  for (int step = 0; step < kMaxSteps; ++step) {
    if (session.advance(0) != Progress::Done) continue;
    for (const Tensor& output : session.outputs()) {
      if (showsFreshMemory(output, file)) std::abort();
    }
    return;
  }
  session.cancel();
}

void tryModel(Bytes bytes) {
  static ThreadPool pool;
  Random random(std::hash<std::string_view>()(asText(bytes)));
  Buffer file(std::ssize(bytes));
  std::ranges::copy(bytes, file.data());
  SessionOptions options;
  options.cpu = {.threads = 1 + random() % 3, .referenceOnly = random() % 8 == 0};
  // Reference code may take time in the square of a size.
  if (options.cpu.referenceOnly) refuseAbove(1 << 16);
  const std::unique_ptr<Session> session = Session::load(std::move(file), options, pool, nullptr);
  if (random() % 4 == 0) {
    session->gainsFromGpu();
    printGraph(session->graph());
    session->open(webgpu::Options{.float16 = random() % 2 == 0});
    mayRefuse([&] { run(*session, bytes, false, random); });
    session->moveToCpu();
  } else {
    session->open();
  }
  // A session stays usable after a failure.
  for (const bool resizes : {false, true}) mayRefuse([&] { run(*session, bytes, resizes, random); });
  session->reset();
}

}  // namespace
}  // namespace ocellus::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace ocellus;
  // Whatever looks like a .tflite file also looks like a .mnn file.
  const auto isWanted = FUZZED_FORMAT::looksLikeModel;
  if (!isWanted({data, size}) || (isWanted == mnn::looksLikeModel && tflite::looksLikeModel({data, size}))) return -1;
  fuzz::mayRefuse([&] {
    try {
      fuzz::tryModel({data, size});
    } catch (const MissingWeights&) {
      fail(ErrorCode::InvalidInput, "weights are missing");
    }
  });
  return 0;
}
