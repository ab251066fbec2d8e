#include <cstring>
#include <map>

#include "import/mnn_writer.h"

namespace ocellus::test::mnn {
namespace {

using Metadata = std::map<std::string, std::string>;

Metadata metadataOf(const File& file) {
  const auto session = loadBytes(file);
  return {session->model().metadata.begin(), session->model().metadata.end()};
}

TEST(MnnImport, GridSampleFollowsTheTagAndTextureDoesNot) {
  const auto fileOf = [](OpType type, const Indices& imageShape) {
    Mnn m({1, 1, 1, 2}, NCHW);
    const Floats pixels{0, 1, 2, 3, 4, 5, 6, 7};
    const int32_t image = m.op(
        OpType::Const, {}, Parameters::Blob,
        CreateBlobDirect(m.fbb, &imageShape, NC4HW4, ElementType::Float, nullptr, nullptr, nullptr, nullptr, &pixels));
    m.op(type, {image, 0}, Parameters::GridSample, CreateGridSample(m.fbb, GridFilter::Nearest));
    return m.file();
  };
  // Both points are halfway between the first two of four pixels, and the tie goes up.
  EXPECT_TRUE(gives(fileOf(OpType::GridSample, {1, 2, 1, 4}), tensorOf({1, 1, 1, 2}, {-0.5, 0}),
                    tensorOf({1, 2, 1, 1}, {1, 5})));
  EXPECT_TRUE(gives(fileOf(OpType::Texture, {1, 1, 4, 2}), tensorOf({1, 1, 1, 2}, {0.25, 0.5}),
                    tensorOf({1, 1, 1, 2}, {2, 3})));
}

TEST(MnnImport, ImageProcessAppliesEveryFieldToEveryPicture) {
  constexpr int32_t kRgb = 1;
  constexpr int32_t kBgr = 2;
  const auto fileOf = [](Layout layout, const Floats& transform, const Indices& shape) {
    Mnn m(layout == NHWC ? Indices{2, 1, 2, 3} : Indices{2, 3, 1, 2}, layout, ElementType::Uint8);
    const Floats mean{1, 2, 3, 0};
    const Floats normal{1, 1, 2, 1};
    m.op(OpType::ImageProcess, {0}, Parameters::ImageProcess,
         CreateImageProcessDirect(m.fbb, /*filter=*/1, kRgb, kBgr, /*wrap=*/1, &mean, &normal, &transform,
                                  /*padding=*/200, &shape, ElementType::Float));
    return m.file();
  };
  const std::vector<double> pixels{10, 20, 30, 30, 40, 50, 0, 0, 0, 2, 4, 6};
  const Floats halfRight{1, 0, 0.5, 0, 1, 0, 0, 0, 1};
  const Tensor input = tensorOf({2, 1, 2, 3}, pixels, DType::Uint8);
  EXPECT_TRUE(gives(fileOf(NHWC, halfRight, {1, 3, 1, 2}), input,
                    tensorOf({2, 1, 2, 3}, {39, 28, 34, 199, 198, 394, 2, 0, -4, 199, 198, 394})));
  EXPECT_TRUE(gives(fileOf(NCHW, halfRight, {1, 4, 1, 1}), input.reshaped({2, 3, 1, 2}),
                    tensorOf({2, 4, 1, 1}, {39, 28, 34, 0, 2, 0, -4, 0})));
  EXPECT_TRUE(failsWith(InvalidModel, "singular", [&] { loadBytes(fileOf(NHWC, Floats(9), {1, 3, 1, 2})); }));
  EXPECT_TRUE(failsWith(InvalidModel, "channels", [&] { loadBytes(fileOf(NHWC, halfRight, {1, 2, 1, 2})); }));
}

TEST(MnnImport, DrawShowsInLaterReadersAndChangesNoInputOrConstant) {
  for (const bool onConstant : {false, true}) {
    Mnn m({1, 2, 3, 1}, NHWC, ElementType::Uint8);
    const int32_t canvas = onConstant ? m.bytes({1, 2, 3, 1}, {1, 2, 3, 4, 5, 6}) : 0;
    const auto asFloats = [&] {
      return m.op(OpType::Cast, {canvas}, Parameters::Cast, CreateCast(m.fbb, ElementType::Float));
    };
    const auto draw = [&](const Indices& spans, uint8_t level) {
      const Indices inputs{canvas, m.list(spans), m.bytes({1}, {level})};
      ImageProcessBuilder parameters(m.fbb);
      parameters.add_draw(true);
      m.op(OpType::ImageProcess, inputs, Parameters::ImageProcess, parameters.Finish());
    };
    asFloats();
    draw({0, 1, 99, 7, 0, 2}, 9);
    asFloats();
    draw({1, -5, 0}, 8);
    asFloats();
    const auto session = loadBytes(m.file());
    const Tensor input = tensorOf({1, 2, 3, 1}, {1, 2, 3, 4, 5, 6}, DType::Uint8);
    for (int run = 0; run < 2; ++run) {
      // The dummy results of `draw` lie between these.
      const Tensors outputs = runOn(*session, {input});
      ASSERT_EQ(outputs.size(), 5);
      EXPECT_EQ(valuesOf(outputs[0]), (std::vector<double>{1, 2, 3, 4, 5, 6}));
      EXPECT_EQ(valuesOf(outputs[2]), (std::vector<double>{1, 9, 9, 4, 5, 6}));
      EXPECT_EQ(valuesOf(outputs[4]), (std::vector<double>{1, 9, 9, 8, 5, 6}));
    }
  }
}

TEST(MnnImport, ReadsEveryFieldOfTheNet) {
  Mnn m({2});
  m.op(OpType::Sigmoid, {m.op(OpType::ReLU, {0})});
  auto& fbb = m.fbb;
  const Indices staleShape{7, 7};
  const auto notes = fbb.CreateVector(std::vector{CreateTensorNote(fbb, CreateBlobDirect(fbb, &staleShape), 1)});
  const auto subgraphs =
      fbb.CreateVector(std::vector{CreateSubgraphDirect(fbb, "then"), CreateSubgraphDirect(fbb, "else")});
  const auto converter = CreateConverterInfoDirect(fbb, nullptr, "3.1.0");
  const auto outputs = fbb.CreateVectorOfStrings({"t1", "t0"});
  const auto bizCode = fbb.CreateString("shop");
  const auto uuid = fbb.CreateString("0123");
  const File file = m.file([&](NetBuilder& net) {
    net.add_biz_code(bizCode);
    net.add_extra_tensor_describe(notes);
    net.add_converter(converter);
    net.add_output_name(outputs);
    net.add_prefer_forward_type(Device::OPENCL);
    net.add_source_type(Framework::ONNX);
    net.add_tensor_number(5);
    net.add_usage(Usage::TRAIN);
    net.add_subgraphs(subgraphs);
    net.add_uuid(uuid);
  });
  EXPECT_EQ(metadataOf(file), (Metadata{{"bizCode", "shop"},
                                        {"version", "3.1.0"},
                                        {"preferForwardType", "OPENCL"},
                                        {"sourceType", "ONNX"},
                                        {"tensorNumber", "5"},
                                        {"usage", "TRAIN"},
                                        {"subgraphs", "then, else"},
                                        {"uuid", "0123"}}));
  EXPECT_EQ(loadBytes(file)->model().outputs.at(1).name, "t0");
  EXPECT_TRUE(gives(file, tensorOf({2}, {-1, 2}), tensorOf({2}, {0, 2})));
  EXPECT_TRUE(gives(file, tensorOf({1}, {-1}), tensorOf({1}, {0.5}), {.outputs = {"t2"}}));
  EXPECT_TRUE(loadFailsWith(file, InvalidInput, "'other'", {.outputs = {"other"}}));
}

TEST(MnnImport, ReadsAnOldNetWithAGpuLibraryAndNoOutputNames) {
  Mnn m({1});
  m.op(OpType::TanH, {m.op(OpType::ReLU, {0})});
  m.op(OpType::Sigmoid, {0});
  m.list({1});
  // A table of (functions, name), whose functions are tables too.
  const auto functions = m.fbb.CreateVector(std::vector{CreateForeignDirect(m.fbb, "kernel")});
  const auto name = m.fbb.CreateString("library");
  const auto start = m.fbb.StartTable();
  m.fbb.AddOffset(flatbuffers::FieldIndexToOffset(0), functions);
  m.fbb.AddOffset(flatbuffers::FieldIndexToOffset(1), name);
  const Offset<ConverterInfo> library(m.fbb.EndTable(start));
  const File file = m.file([&](NetBuilder& net) { net.add_converter(library); });
  EXPECT_EQ(metadataOf(file), (Metadata{{"bizCode", ""},
                                        {"preferForwardType", "CPU"},
                                        {"sourceType", "CAFFE"},
                                        {"tensorNumber", "5"},
                                        {"usage", "INFERENCE"}}));
  const auto session = loadBytes(file);
  ASSERT_EQ(session->model().outputs.size(), 2U);
  EXPECT_EQ(session->model().outputs[0].name, "t2");
  EXPECT_EQ(session->model().outputs[1].name, "t3");
}

TEST(MnnImport, ConvertsBetweenEveryPairOfLayouts) {
  const Tensor first = counting({1, 2, 1, 3});
  const Tensor last = tensorOf({1, 1, 3, 2}, {0, 3, 1, 4, 2, 5});
  for (const Layout from : {NCHW, NHWC, NC4HW4}) {
    for (const Layout to : {NCHW, NHWC, NC4HW4}) {
      Mnn m({-1, -1, -1, -1}, from);
      m.convert(0, to);
      EXPECT_TRUE(gives(m.file(), from == NHWC ? last : first, to == NHWC ? last : first))
          << EnumNameLayout(from) << " to " << EnumNameLayout(to);
    }
  }
  Mnn matrix({2, 3});
  matrix.convert(0, NHWC);
  EXPECT_TRUE(gives(matrix.file(), counting({2, 3}), counting({2, 3})));
}

TEST(MnnImport, ShapeAndReshapeSeeAPackedTensorAsNhwcIfTheySaySo) {
  for (const Layout layout : {NHWC, NCHW}) {
    Mnn shape({1, 2, 1, 3});
    shape.op<void>(OpType::Shape, {0}, Parameters::NONE, 0, layout);
    EXPECT_TRUE(
        gives(shape.file(), counting({1, 2, 1, 3}),
              layout == NHWC ? tensorOf({4}, {1, 1, 3, 2}, DType::Int32) : tensorOf({4}, {1, 2, 1, 3}, DType::Int32)));
    Mnn reshape({1, 2, 1, 3});
    const Indices sizes{0, -1, 1, 1};
    reshape.op(OpType::Reshape, {0}, Parameters::Reshape, CreateReshapeDirect(reshape.fbb, &sizes, layout));
    EXPECT_TRUE(gives(reshape.file(), counting({1, 2, 1, 3}),
                      layout == NHWC ? tensorOf({1, 6, 1, 1}, {0, 3, 1, 4, 2, 5}) : counting({1, 6, 1, 1})));
  }
}

TEST(MnnImport, SelectAndFillTakeTheTagOfTheirValues) {
  Mnn select({1, 2, 3}, NCHW);
  select.convert(select.op(OpType::Select, {select.list({1}), 0, 0}), NHWC);
  EXPECT_TRUE(gives(select.file(), counting({1, 2, 3}), tensorOf({1, 3, 2}, {0, 3, 1, 4, 2, 5})));
  Mnn fill({}, NCHW);
  fill.convert(fill.op(OpType::Fill, {fill.list({1, 2, 1}), 0}), NHWC);
  EXPECT_TRUE(gives(fill.file(), tensorOf({}, {7}), tensorOf({1, 1, 2}, {7, 7})));
}

struct Encoded {
  int32_t encoding;
  File payload;
  Floats scales;
  float factor = 1;
  int32_t lowest = 0;
  bool asymmetric = false;
};

File convWith(const Encoded& weights) {
  Mnn m({2, 2, 1, 1});
  m.conv({}, CreateEncodedWeightsDirect(m.fbb, &weights.payload, &weights.scales, weights.encoding, weights.factor, 0,
                                        0, weights.lowest, weights.asymmetric));
  return m.file();
}

/// Applied to an identity matrix, a convolution gives its weights, transposed.
testing::AssertionResult hasWeights(const File& file, const std::array<double, 4>& w) {
  return gives(file, tensorOf({2, 2, 1, 1}, {1, 0, 0, 1}), tensorOf({2, 2, 1, 1}, {w[0], w[2], w[1], w[3]}));
}

// A header for 2x2 weights, the unsorted codebook (5, -2, 1), and the two-bit indices 2, 0, 1, 2.
const File kCodebookPayload{2, 2, 0, 2, 0, 3, 5, 0xfe, 1, 0b10'00'01'10};

TEST(MnnImport, DecodesFloatAndFloat16Weights) {
  Mnn m({2, 2, 1, 1});
  m.conv({1, 2, 3, 4});
  EXPECT_TRUE(hasWeights(m.file(), {1, 2, 3, 4}));
  EXPECT_TRUE(hasWeights(convWith({3, {0, 0x3c, 0, 0xc0, 0, 0x38, 0, 0x44}, {}, 0}), {1, -2, 0.5, 4}));
}

TEST(MnnImport, DecodesCodebooksWithEveryKindOfScale) {
  EXPECT_TRUE(hasWeights(convWith({1, kCodebookPayload, {1, 10}}), {5, -2, 10, 50}));
  EXPECT_TRUE(hasWeights(convWith({1, kCodebookPayload, {1, 2, 3, 4}, 0.5}), {2.5, -2, 1.5, 10}));
  // (level - lowest) * scale + offset, where a positive `lowest` stands for 0.
  EXPECT_TRUE(hasWeights(convWith({1, kCodebookPayload, {100, 1, 200, 2}, 1, -2, true}), {107, 100, 206, 214}));
  EXPECT_TRUE(hasWeights(convWith({1, kCodebookPayload, {100, 1, 200, 2}, 1, 1, true}), {105, 98, 202, 210}));
}

TEST(MnnImport, DecodesEightBitWeights) {
  // A codebook size of 0 means 256.
  File payload{1, 4, 0, 0};
  for (int level = -128; level < 128; ++level) payload.push_back(static_cast<uint8_t>(level));
  payload.insert(payload.end(), {0, 127, 129, 255});
  EXPECT_TRUE(hasWeights(convWith({1, payload, {1, 2}}), {-128, -1, 2, 254}));
  EXPECT_TRUE(hasWeights(convWith({4, {0x80, 0xff, 1, 127}, {1, 2}}), {-128, -1, 2, 254}));
  // Without a factor, raw bytes are asymmetric and count from -128.
  EXPECT_TRUE(hasWeights(convWith({4, {0x80, 0xff, 1, 127}, {0, 1, -1, 2}, 0}), {0, 127, 257, 509}));
}

TEST(MnnImport, DecodesSparseCodebooks) {
  // Two weights, the two-bit steps 1 and 2, the codebook (-3, 4), and the one-bit indices 1 and 0.
  EXPECT_TRUE(hasWeights(convWith({2, {2, 2, 0, 2, 0, 2, 0, 0, 0, 2, 0b01'10'0000, 2, 0xfd, 4, 0b1'0'000000}, {1, 10}}),
                         {0, 4, 0, -30}));
}

TEST(MnnImport, SaysWhatIsWrongWithTheWeights) {
  File outside = kCodebookPayload;
  outside.back() = 0xff;
  EXPECT_TRUE(loadFailsWith(convWith({1, outside, {1, 1}}), InvalidModel, "outside its codebook"));
  outside.pop_back();
  EXPECT_TRUE(loadFailsWith(convWith({1, outside, {1, 1}}), InvalidModel, "cut off"));
  EXPECT_TRUE(loadFailsWith(convWith({1, kCodebookPayload, {1, 1, 1}}), InvalidModel, "3 scales"));
  EXPECT_TRUE(loadFailsWith(convWith({9, kCodebookPayload, {1, 1}}), Unsupported, "encoding 9"));
  Mnn stripped({1, 2, 1, 1});
  stripped.conv({});
  EXPECT_TRUE(loadFailsWith(stripped.file(), InvalidModel, "weights are missing"));
}

TEST(MnnImport, ReadsWeightsFromAFileOfTheirOwn) {
  const auto withFile = [](size_t size) {
    const Floats numbers{1, 2, 3, 4, 10, 20};
    // The offset 1 leaves them unaligned.
    Buffer contents(size);
    std::memcpy(contents.data() + 1, numbers.data(), size - 1);
    auto weights = std::make_shared<WeightFiles>();
    weights->add("", std::move(contents));
    return ImportOptions{.weights = weights};
  };
  Mnn m({1, 2, 1, 1});
  m.conv({}, 0, {1, 16, 8});
  const File file = m.file();
  EXPECT_THROW(loadBytes(file), MissingWeights);
  EXPECT_TRUE(gives(file, tensorOf({1, 2, 1, 1}, {1, 1}), tensorOf({1, 2, 1, 1}, {13, 27}), withFile(25)));
  EXPECT_TRUE(loadFailsWith(file, InvalidModel, "cut off", withFile(24)));
}

TEST(MnnImport, WidensFloat16Constants) {
  Mnn m({1});
  const File half{0, 0xc0};
  m.op(OpType::BinaryOp, {0, m.op(OpType::Const, {}, Parameters::Blob,
                                  CreateBlobDirect(m.fbb, nullptr, NCHW, ElementType::Half, &half))});
  EXPECT_TRUE(gives(m.file(), tensorOf({1}, {5}), tensorOf({1}, {3})));
}

File rowPool(PoolKind kind, int32_t kernel, int32_t padding, const Indices* pads = nullptr) {
  Mnn m({1, 1, 1, -1});
  m.op(OpType::Pooling, {0}, Parameters::Pool,
       CreatePoolDirect(m.fbb, padding, 0, false, kernel, 1, 2, 1, kind, PadRule::Explicit, true, pads));
  return m.file();
}

TEST(MnnImport, AnAverageCountsPaddingOnlyWithoutAListOfPads) {
  const Tensor x = tensorOf({1, 1, 1, 2}, {2, 4});
  const Indices pads{0, 1, 0, 1};
  EXPECT_TRUE(gives(rowPool(PoolKind::Average, 2, 1), x, tensorOf({1, 1, 1, 2}, {1, 2})));
  EXPECT_TRUE(gives(rowPool(PoolKind::Average, 2, 0, &pads), x, x));
}

TEST(MnnImport, AMaxPoolWindowOutsideTheInputTakesTheEdge) {
  EXPECT_TRUE(gives(rowPool(PoolKind::Max, 1, 0), counting({1, 1, 1, 4}), tensorOf({1, 1, 1, 3}, {0, 2, 3})));
  EXPECT_TRUE(
      gives(rowPool(PoolKind::Max, 2, 1), tensorOf({1, 1, 1, 3}, {-1, -2, -3}), tensorOf({1, 1, 1, 3}, {-1, -2, -3})));
}

TEST(MnnImport, PaddingUnderTheRuleValidIsNotIgnored) {
  const auto padded = [](OpType type) {
    Mnn m({1, 1, 1, 3});
    const Floats weights{1, 10, 100};
    const auto geometry = CreateConvGeometry(m.fbb, 1, 0, 3, 1, 1, 1, 1, 1, PadRule::Valid, 1, 1);
    m.op(type, {0}, Parameters::Conv, CreateConvDirect(m.fbb, geometry, &weights));
    return m.file();
  };
  EXPECT_TRUE(gives(padded(OpType::Deconvolution), counting({1, 1, 1, 3}), tensorOf({1, 1, 1, 3}, {1, 12, 120})));
  EXPECT_TRUE(loadFailsWith(padded(OpType::Convolution), Unsupported, "VALID and padding"));
}

TEST(MnnImport, ResizesByTheCoordinateRule) {
  const auto doubled = [](int32_t sampling, CoordinateRule rule) {
    Mnn m({1, 1, 1, 2});
    m.op(OpType::Interp, {0}, Parameters::Interp,
         CreateInterp(m.fbb, 2, 1, 0, 0, sampling, false, true, 0, 0, -0.75, rule));
    return m.file();
  };
  const Tensor x = counting({1, 1, 1, 2});
  EXPECT_TRUE(gives(doubled(2, CoordinateRule::NotSet), x, tensorOf({1, 1, 1, 4}, {0, 0.25, 0.75, 1})));
  EXPECT_TRUE(gives(doubled(1, CoordinateRule::NotSet), x, tensorOf({1, 1, 1, 4}, {0, 0, 1, 1})));
  EXPECT_TRUE(loadFailsWith(doubled(2, CoordinateRule::TensorflowHalfPixel), Unsupported, "TensorflowHalfPixels"));
}

TEST(MnnImport, ATorchSplitGivesChunksOfTheStatedLength) {
  Mnn m({5}, NCHW);
  const Indices length{2};
  m.op(OpType::Slice, {0}, Parameters::Split, CreateSplitDirect(m.fbb, 0, &length, Framework::TORCH));
  EXPECT_TRUE(gives(m.file(), counting({5}), counting({2})));
}

TEST(MnnImport, AReductionMayNameAnAxisTwice) {
  Mnn m({2, 2}, NHWC);
  const Indices axes{1, -1};
  m.op(OpType::Reduction, {0}, Parameters::Reduction, CreateReductionDirect(m.fbb, ReductionKind::Sum, &axes));
  EXPECT_TRUE(gives(m.file(), counting({2, 2}), tensorOf({2}, {1, 5})));
}

TEST(MnnImport, LocalResponseAveragesOverChannels) {
  Mnn m({1, 3, 1, 1});
  m.op(OpType::LRN, {0}, Parameters::LocalResponse, CreateLocalResponse(m.fbb, 0, 3, 3, 1));
  EXPECT_TRUE(gives(m.file(), counting({1, 3, 1, 1}), tensorOf({1, 3, 1, 1}, {0, 1.0 / 6, 2.0 / 6})));
}

TEST(MnnImport, ListsAllThatIsMissingAtOnce) {
  Mnn m({1});
  const int32_t relu = m.op(OpType::ReLU, {0});
  const int32_t unary = m.op(OpType::UnaryOp, {0}, Parameters::Unary, CreateUnary(m.fbb, 99));
  m.op(OpType::Extra, {m.op(OpType::Svd, {relu, unary})}, Parameters::Foreign, CreateForeignDirect(m.fbb, "Mine"));
  EXPECT_TRUE(loadFailsWith(m.file(), Unsupported,
                            "UnaryOp with the function 99 (at 't2'); Svd (at 't3'); Extra:Mine (at 't4')"));
}

TEST(MnnImport, SurvivesDamage) {
  const File file = convWith({1, kCodebookPayload, {1, 10}});
  expectCutOffCopiesToBeRefused(file);
  expectCorruptCopiesToBeHandled(file);
}

}  // namespace
}  // namespace ocellus::test::mnn
