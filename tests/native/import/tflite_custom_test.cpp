// Custom operators and their options.
#include <flatbuffers/flexbuffers.h>

#include "import/tflite/flex_options.h"
#include "import/tflite_writer.h"

namespace ocellus::test::tflite_files {
namespace {

File flexMap(FunctionRef<void(flexbuffers::Builder&)> fill) {
  flexbuffers::Builder builder;
  builder.Map([&] { fill(builder); });
  builder.Finish();
  return builder.GetBuffer();
}

TEST(TfliteCustom, OptionsAreReadAtEveryWidth) {
  for (const int64_t large : {int64_t{100}, int64_t{30'000}, int64_t{2'000'000'000}, int64_t{1} << 40}) {
    const File bytes = flexMap([&](flexbuffers::Builder& map) {
      map.Int("negative", -large);
      map.UInt("large", large);
      map.Bool("yes", true);
      map.String("words", "text");
      map.Vector("mixed", [&] { map.Int(-large), map.UInt(2); });
      map.TypedVector("typed", [&] { map.Int(-large), map.Int(2); });
    });
    const tflite::FlexOptions options(bytes);
    EXPECT_EQ(options.real("negative"), -large);
    EXPECT_EQ(options.real("large"), large);
    EXPECT_EQ(options.integer("yes", 0), 1);
    EXPECT_EQ(options.real("larg", 7), 7);
    for (const char* key : {"mixed", "typed"}) EXPECT_EQ(options.integers(key).toDims(), (Dims{-large, 2}));
    EXPECT_TRUE(failsWith(InvalidModel, "'absent' is missing", [&] { options.real("absent"); }));
    EXPECT_TRUE(failsWith(InvalidModel, "'words' is not a number", [&] { options.real("words"); }));
    EXPECT_TRUE(failsWith(InvalidModel, "'negative' is -", [&] { options.integer("negative", 0); }));
  }
}

/// Three boxes that are their anchors, of which the first two coincide, with a background and two classes.
File detector(bool regular) {
  Tflite m;
  const int32_t scores = m.tensor("scores", {1, 3, 3});
  const Indices outputs{m.tensor("boxes"), m.tensor("classes"), m.tensor("best"), m.tensor("count")};
  const File options = flexMap([&](flexbuffers::Builder& map) {
    for (const char* key : {"y_scale", "x_scale", "h_scale", "w_scale"}) map.Float(key, 5);
    map.Float("nms_score_threshold", 0.25);
    map.Double("nms_iou_threshold", 0.6);
    map.Int("max_detections", 4);
    map.Int("max_classes_per_detection", 1);
    map.Int("num_classes", 2);
    map.Bool("use_regular_nms", regular);
  });
  const int32_t anchors = m.constant({3, 4}, {1, 1, 2, 2, 1, 1, 2, 2, 5, 6, 2, 4});
  m.custom("TFLite_Detection_PostProcess", {m.constant({1, 3, 4}, std::vector<double>(12)), scores, anchors}, outputs,
           options);
  return m.file({scores}, outputs);
}

TEST(TfliteCustom, TheDetectorSuppressesAcrossClassesOrWithinEach) {
  const ocellus::Tensor scores = tensorOf({1, 3, 3}, {1, 0.5, 0, 1, 0, 0.75, 1, 0.25, 0.125});
  const Tensors fast = runOn(*loadBytes(detector(false)), {scores});
  EXPECT_TRUE(hasSameBits(fast[0], tensorOf({1, 4, 4}, {0, 0, 2, 2, 4, 4, 6, 8, 0, 0, 0, 0, 0, 0, 0, 0})));
  EXPECT_TRUE(hasSameBits(fast[1], tensorOf({1, 4}, {1, 0, 0, 0})));
  EXPECT_TRUE(hasSameBits(fast[2], tensorOf({1, 4}, {0.75, 0.25, 0, 0})));
  EXPECT_TRUE(hasSameBits(fast[3], tensorOf({1}, {2})));
  const Tensors regular = runOn(*loadBytes(detector(true)), {scores});
  EXPECT_TRUE(hasSameBits(regular[2], tensorOf({1, 4}, {0.75, 0.5, 0.25, 0})));
  EXPECT_TRUE(hasSameBits(regular[3], tensorOf({1}, {3})));
  expectCorruptCopiesToBeHandled(detector(false));
  expectCorruptCopiesToBeHandled(detector(true));
}

TEST(TfliteCustom, UnpoolingPutsMaximaBackWhereTheyWere) {
  Tflite m;
  const int32_t x = m.tensor("x", {1, 2, 4, 1}), maxima = m.tensor("maxima"), taps = m.tensor("taps"),
                y = m.tensor("y");
  const File options = bytesOf({1, 2, 2, 2, 2, 0}, DType::Int32);
  m.custom("MaxPoolingWithArgmax2D", {x}, {maxima, taps}, options);
  m.custom("MaxUnpooling2D", {maxima, taps}, {y}, options);
  const File file = m.file({x}, {y});
  EXPECT_TRUE(
      gives(file, tensorOf({1, 2, 4, 1}, {1, 2, 7, 8, 4, 3, 8, 5}), tensorOf({1, 2, 4, 1}, {0, 0, 0, 8, 4, 0, 0, 0})));
  expectCorruptCopiesToBeHandled(file);
}

TEST(TfliteCustom, OnlyTheSecondVersionOfATransformIsKnown) {
  const auto fileOf = [](int32_t version) {
    Tflite m;
    const int32_t x = m.tensor("x", {1, 1, 3}), y = m.tensor("y");
    m.custom("TransformLandmarks", {x, m.constant({1, 4, 4}, valuesOf(counting({16})))}, {y}, {}, version);
    return m.file({x}, {y});
  };
  EXPECT_TRUE(gives(fileOf(2), tensorOf({1, 1, 3}, {10, 100, 9}), tensorOf({1, 1, 3}, {103, 547, 9})));
  EXPECT_TRUE(loadFailsWith(fileOf(1), Unsupported, "TransformLandmarks with version 1"));
}

}  // namespace
}  // namespace ocellus::test::tflite_files
