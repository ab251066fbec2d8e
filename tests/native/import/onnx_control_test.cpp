#include "import/onnx_writer.h"

namespace ocellus::test {
namespace {

using enum ErrorCode;

Onnx subgraph(const Names& inputs, const Names& outputs) { return {inputs, outputs}; }

/// What PyTorch exports for `x.squeeze(0)` when that size is open, followed by a sum over the last axis.
File squeezeIfOne() {
  return Onnx({kUnknown, 2})
      .list("zero", {0})
      .list("one", {1})
      .list("last", {-1})
      .node("Shape", {"x"}, {}, {"shape"})
      .node("Gather", {"shape", "zero"}, {}, {"size"})
      .node("Equal", {"size", "one"}, {}, {"isOne"})
      .node("If", {"isOne"},
            {subgraph({}, {"out"}).node("Squeeze", {"x", "zero"}, {}, {"out"}).asAttribute("then_branch"),
             subgraph({}, {"out"}).node("Identity", {"x"}, {}, {"out"}).asAttribute("else_branch")},
            {"squeezed"})
      .node("ReduceSum", {"squeezed", "last"}, {integer("keepdims", 0)})
      .file();
}

TEST(OnnxControl, BranchesMayDifferInRank) {
  const auto session = loadBytes(squeezeIfOne());
  for (int round = 0; round < 2; ++round) {
    EXPECT_TRUE(isClose(runOn(*session, {counting({1, 2})})[0], tensorOf({}, {1})));
    EXPECT_TRUE(isClose(runOn(*session, {counting({2, 2})})[0], tensorOf({2}, {1, 5})));
  }
  EXPECT_TRUE(session->isFixed());
}

TEST(OnnxControl, AxesMayBeData) {
  const auto session = loadBytes(Onnx({1}, kInt64)
                                     .floats("c", {2, 2}, {1, 2, 3, 4})
                                     .node("ReduceSum", {"c", "x"}, {integer("keepdims", 0)})
                                     .file());
  const auto along = [&](double axis) { return valuesOf(runOn(*session, {tensorOf({1}, {axis}, DType::Int64)})[0]); };
  EXPECT_EQ(along(0), (std::vector<double>{4, 6}));
  EXPECT_TRUE(failsWith(InvalidInput, "axis 2", [&] { along(2); }));
  EXPECT_EQ(along(1), (std::vector<double>{3, 7}));
}

TEST(OnnxControl, ALoopAppendsToASequence) {
  const Message body = subgraph({"i", "go", "list"}, {"go", "longer"})
                           .node("Gather", {"x", "i"}, {}, {"row"})
                           .node("SequenceInsert", {"list", "row", "front"}, {}, {"longer"})
                           .asAttribute("body");
  const File file = Onnx({kUnknown, 2})
                        .list("front", {0})
                        .node("Shape", {"x"}, {integer("end", 1)}, {"rows"})
                        .node("SequenceEmpty", {}, {}, {"empty"})
                        .node("Loop", {"rows", "", "empty"}, {body}, {"all"})
                        .node("ConcatFromSequence", {"all"}, {integer("axis", 0)})
                        .file(15);
  EXPECT_TRUE(gives(file, counting({3, 2}), tensorOf({6}, {4, 5, 2, 3, 0, 1})));
}

TEST(OnnxControl, AScanRunsBackwardsAlongAnyAxis) {
  const Message body =
      subgraph({"sum", "column"}, {"next", "next"}).node("Add", {"sum", "column"}, {}, {"next"}).asAttribute("body");
  const File file = Onnx({2, kUnknown})
                        .floats("zeros", {2}, {0, 0})
                        .node("Scan", {"zeros", "x"},
                              {body, integer("num_scan_inputs", 1), integers("scan_input_axes", {1}),
                               integers("scan_input_directions", {1}), integers("scan_output_axes", {-1})},
                              {"total", "y"})
                        .file();
  EXPECT_TRUE(gives(file, counting({2, 3}), tensorOf({2, 3}, {2, 3, 3, 5, 9, 12})));
}

Message function(const char* name, const Message& node) {
  return Message().string(1, name).string(10, "local").string(4, "in").string(5, "out").nested(7, node);
}

TEST(OnnxControl, AFunctionTakesAttributesFromItsCallOrItsDefaults) {
  const Message slope = Message().string(1, "alpha").string(21, "slope");
  const File file =
      Onnx({2})
          .inModel(25, function("Leak", nodeOf("LeakyRelu", {"in"}, {slope}, {"out"})).nested(11, real("slope", 3)))
          .node("Leak", {"x"}, {real("slope", 2)}, {"once"}, "local")
          .node("Leak", {"once"}, {}, {"y"}, "local")
          .file();
  EXPECT_TRUE(gives(file, tensorOf({2}, {-1, 1}), tensorOf({2}, {-6, 1})));
}

TEST(OnnxControl, AFunctionThatCallsItselfIsRefused) {
  const File file = Onnx({2})
                        .inModel(25, function("Again", nodeOf("Again", {"in"}, {}, {"out"}, "local")))
                        .node("Again", {"x"}, {}, {"y"}, "local")
                        .file();
  EXPECT_TRUE(loadFailsWith(file, LimitExceeded, "nested"));
}

TEST(OnnxControl, WhatBothBranchesLackIsListedAtLoad) {
  const File file = Onnx({1}, kBool)
                        .node("If", {"x"},
                              {subgraph({}, {"a"}).node("First", {"x"}, {}, {"a"}).asAttribute("then_branch"),
                               subgraph({}, {"b"}).node("Second", {"x"}, {}, {"b"}).asAttribute("else_branch")})
                        .file();
  EXPECT_TRUE(loadFailsWith(file, Unsupported, "First (at 'a'); Second (at 'b')"));
}

TEST(OnnxControl, SurvivesDamage) { expectCorruptCopiesToBeHandled(squeezeIfOne()); }

}  // namespace
}  // namespace ocellus::test
