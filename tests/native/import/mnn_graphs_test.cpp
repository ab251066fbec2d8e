// Integers, subgraphs, regions and caches in .mnn files, against values worked out by hand.
#include "import/mnn_writer.h"

namespace ocellus::test::mnn {
namespace {

constexpr int32_t kAdd = 0;
constexpr int32_t kMultiply = 2;
constexpr int32_t kLess = 12;

int32_t binary(Mnn& m, int32_t function, int32_t x, int32_t y) {
  return m.op(OpType::BinaryOp, {x, y}, Parameters::Binary, CreateBinary(m.fbb, function));
}

int32_t converted(Mnn& m, OpType type, int32_t x, const Floats& scales) {
  return m.op(type, {x}, Parameters::IntegerForm, CreateIntegerFormDirect(m.fbb, nullptr, nullptr, nullptr, &scales));
}

File explicitInt8() {
  Mnn m({1, 2, 1, 2});
  const int32_t levels = converted(m, OpType::FloatToInt8, 0, {10, 100});
  const std::vector<int8_t> weights{2, 1};
  const Indices bias{3};
  const Floats scales{0.5};
  const auto geometry = CreateConvGeometry(m.fbb, 0, 0, 1, 1, 1, 1, 1, 1, PadRule::Explicit, 1, 1);
  const auto conv = CreateConv(m.fbb, geometry, 0, 0, 0, CreateIntegerFormDirect(m.fbb, &weights, &bias, &scales));
  converted(m, OpType::Int8ToFloat, m.op(OpType::ConvInt8, {levels}, Parameters::Conv, conv), {2});
  return m.file();
}

TEST(MnnIntegers, ExplicitOperatorsRoundAndSaturate) {
  // The levels are (10, 90) and (21, 127), the sums (44, 310), and their halves (22, 127).
  EXPECT_TRUE(gives(explicitInt8(), tensorOf({1, 2, 1, 2}, {1, 9, 0.21, 2}), tensorOf({1, 1, 1, 2}, {44, 254})));
}

File ranged(bool withInputRange) {
  Mnn m({3}, NCHW);
  const int32_t sum = binary(m, kAdd, 0, 0);
  std::vector notes{CreateTensorNote(m.fbb, 0, sum, 0, 0, CreateActivationRange(m.fbb, 1, 0, -3, 127))};
  if (withInputRange) notes.push_back(CreateTensorNote(m.fbb, 0, 0, 0, 0, CreateActivationRange(m.fbb, 0.5, 7)));
  const auto vector = m.fbb.CreateVector(notes);
  return m.file([&](NetBuilder& net) { net.add_extra_tensor_describe(vector); });
}

TEST(MnnIntegers, AnOperatorRoundsOnlyIfAllItsTensorsHaveRanges) {
  const Tensor x = tensorOf({3}, {0.3, 1.2, -9});
  EXPECT_TRUE(gives(ranged(true), x, tensorOf({3}, {1, 2, -3})));
  EXPECT_TRUE(gives(ranged(false), x, tensorOf({3}, {0.6, 2.4, -18})));
}

TEST(MnnIntegers, TheWeightsOfAProductStayPacked) {
  constexpr int32_t kSize = 256;
  // 256 x 256 codes of four bits, 1 and 2 in turn, for the levels from -8.
  File payload{2, 0, 1, 0, 1, 16};
  for (int level = -8; level < 8; ++level) payload.push_back(static_cast<uint8_t>(level));
  payload.insert(payload.end(), kSize * kSize / 2, 0x12);
  const Floats scales(kSize, 0.5);
  const Indices pixels{-1, kSize, 1, 1};
  Mnn m({1, kSize}, NCHW);
  const int32_t x = m.op(OpType::Reshape, {0}, Parameters::Reshape, CreateReshapeDirect(m.fbb, &pixels));
  const auto geometry = CreateConvGeometry(m.fbb, 0, 0, 1, 1, 1, 1, 1, 1, PadRule::Explicit, 1, kSize);
  m.op(OpType::Convolution, {x}, Parameters::Conv,
       CreateConv(m.fbb, geometry, 0, 0, CreateEncodedWeightsDirect(m.fbb, &payload, &scales, 1, 1)));
  const auto session = loadBytes(m.file());
  std::vector<double> input(kSize);
  input[0] = 1;
  input[1] = 10;
  EXPECT_EQ(valuesOf(runOn(*session, {tensorOf({1, kSize}, input)})[0]), std::vector<double>(kSize, -33.5));
  EXPECT_NE(kernelsOf(*session).at(0).find("packed"), std::string::npos);
}

Offset<flatbuffers::Vector<Offset<Names>>> namesOf(Mnn& m, const std::vector<std::vector<std::string>>& lists) {
  std::vector<Offset<Names>> all;
  all.reserve(lists.size());
  for (const auto& list : lists) all.push_back(CreateNames(m.fbb, m.fbb.CreateVectorOfStrings(list)));
  return m.fbb.CreateVector(all);
}

File withSubgraphs(Mnn& m, const std::vector<Offset<Subgraph>>& subgraphs) {
  const auto vector = m.fbb.CreateVector(subgraphs);
  return m.file([&](NetBuilder& net) { net.add_subgraphs(vector); });
}

/// Doubles its input while that is below 100.
File conditionedLoop() {
  Mnn m({1}, NCHW, ElementType::Int32);
  Mnn test(m, 1);
  Mnn body(m, 1);
  const std::vector subgraphs{test.subgraph("test", {0}, {binary(test, kLess, 0, test.list({100}))}),
                              body.subgraph("body", {0}, {binary(body, kAdd, 0, 0)})};
  m.op(OpType::While, {0}, Parameters::While,
       CreateWhile(m.fbb, m.fbb.CreateString("test"), m.fbb.CreateString("body"), namesOf(m, {{"t0"}}),
                   m.fbb.CreateVectorOfStrings({"t1"}), namesOf(m, {{"t1", "t0"}})));
  return withSubgraphs(m, subgraphs);
}

/// Squares its input twice.
File countedLoop() {
  Mnn m({1}, NCHW);
  Mnn body(m, 3);
  const auto subgraph = body.subgraph("body", {0, 1, 2}, {1, binary(body, kMultiply, 2, 2)});
  m.op(OpType::While, {m.list({2}), m.list({1}), 0}, Parameters::While, CreateWhileDirect(m.fbb, nullptr, "body"));
  return withSubgraphs(m, {subgraph});
}

TEST(MnnSubgraphs, LoopsInBothForms) {
  const auto number = [](double value) { return tensorOf({1}, {value}, DType::Int32); };
  EXPECT_TRUE(gives(conditionedLoop(), number(3), number(192)));
  EXPECT_TRUE(gives(conditionedLoop(), number(100), number(100)));
  EXPECT_TRUE(gives(countedLoop(), tensorOf({1}, {3}), tensorOf({1}, {81})));
}

File branching(const char* otherwise) {
  Mnn m({1}, NCHW, ElementType::Int32);
  const auto choose = [&](Mnn& graph) {
    return graph.op(OpType::If, {0}, Parameters::If,
                    CreateIf(m.fbb, m.fbb.CreateString("twice"), m.fbb.CreateString(otherwise), namesOf(m, {{"t0"}})));
  };
  Mnn twice(m, 1);
  Mnn seven(m, 0);
  Mnn again(m, 1);
  choose(m);
  return withSubgraphs(
      m, {twice.subgraph("twice", {0}, {binary(twice, kAdd, 0, 0)}), seven.subgraph("seven", {}, {seven.list({7})}),
          again.subgraph("again", {0}, {choose(again)})});
}

TEST(MnnSubgraphs, BranchesAreFoundByNameAndMayNotCallThemselves) {
  EXPECT_TRUE(gives(branching("seven"), tensorOf({1}, {2}, DType::Int32), tensorOf({1}, {4}, DType::Int32)));
  EXPECT_TRUE(gives(branching("seven"), tensorOf({1}, {0}, DType::Int32), tensorOf({1}, {7}, DType::Int32)));
  EXPECT_TRUE(loadFailsWith(branching("again"), LimitExceeded, "nested"));
}

File raster(const Indices& region) {
  Mnn m({2, 3}, NCHW);
  const auto value = [&](const char* name, const Indices& numbers) {
    return CreateNamedValueDirect(m.fbb, 0, name, CreateValueListDirect(m.fbb, &numbers));
  };
  const std::vector values{value("shape", {8}), value("region", region)};
  m.op(OpType::Raster, {0}, Parameters::Foreign, CreateForeignDirect(m.fbb, nullptr, &values));
  return m.file();
}

TEST(MnnRegions, AreCopiedOntoZerosAndChecked) {
  const Tensor x = counting({2, 3});
  EXPECT_TRUE(gives(raster({0, 0, 3, 1, 1, 0, 1, 2, 1, 2, 3}), x, tensorOf({8}, {0, 0, 3, 1, 4, 2, 5, 0})));
  EXPECT_TRUE(gives(raster({5, 0, 0, -1, 0, 0, 0, 3, 1, 1, 3}), x, tensorOf({8}, {5, 0, 0, 4, 0, 0, 3, 0})));
  EXPECT_TRUE(loadFailsWith(raster({1, 0, 0, -1, 0, 0, 0, 1, 1, 1, 3}), InvalidModel, "from element -1 to 1 of 6"));
  EXPECT_TRUE(loadFailsWith(raster({0, 0, 0, 1, 6, 0, 0, 1, 1, 1, 3}), InvalidModel, "from element 6 to 8 of 8"));
}

/// The query is zeros, so each token gets the mean of the values that it sees.
File averagingAttention() {
  Mnn m({1, -1, 1, 1}, NCHW);
  m.op(OpType::Attention, {m.op(OpType::ZerosLike, {0}), 0, 0}, Parameters::Attention, CreateAttention(m.fbb));
  return m.file();
}

TEST(MnnAttention, IsCausalAndKeepsItsCacheUntilReset) {
  const auto session = loadBytes(averagingAttention());
  const auto next = [&](const std::vector<double>& tokens) {
    return runOn(*session, {tensorOf({1, std::ssize(tokens), 1, 1}, tokens)})[0];
  };
  EXPECT_TRUE(isClose(next({2, 4}), tensorOf({1, 2, 1}, {2, 3})));
  EXPECT_TRUE(isClose(next({9}), tensorOf({1, 1, 1}, {5})));
  session->reset();
  EXPECT_TRUE(isClose(next({9}), tensorOf({1, 1, 1}, {9})));
}

TEST(MnnGraphs, SurviveDamage) {
  for (const File& file : {explicitInt8(), ranged(true), conditionedLoop(), countedLoop(), branching("seven"),
                           raster({0, 0, 3, 1, 1, 0, 1, 2, 1, 2, 3}), averagingAttention()}) {
    expectCorruptCopiesToBeHandled(file);
  }
}

}  // namespace
}  // namespace ocellus::test::mnn
