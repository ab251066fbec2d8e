#include "graph/printer.h"

#include <gtest/gtest.h>

#include <limits>

namespace ocellus::test {
namespace {

std::string printed(double value) {
  const Operator op{.signature = "scale(*, float by) -> Tensor"};
  Graph graph;
  graph.nodes.push_back({&op, {}, {}, {value}});
  const std::string all = printGraph(graph);
  const size_t first = all.find("by=") + 3;
  return all.substr(first, all.find(')', first) - first);
}

TEST(Printer, RealsHaveSixDecimalsAndAnExponentWhereTheyNeedOne) {
  EXPECT_EQ(printed(0), "0.000000");
  EXPECT_EQ(printed(-12.03125), "-12.031250");
  EXPECT_EQ(printed(0.9999999), "1.000000");
  EXPECT_EQ(printed(2.5e-12), "2.500000e-12");
  EXPECT_EQ(printed(std::numeric_limits<float>::max()), "3.402823e38");
  EXPECT_EQ(printed(-std::numeric_limits<double>::infinity()), "-inf");
  EXPECT_EQ(printed(std::numeric_limits<double>::quiet_NaN()), "nan");
}

}  // namespace
}  // namespace ocellus::test
