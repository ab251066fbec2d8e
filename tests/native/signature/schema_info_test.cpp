// The numbered facts are the answers of PyTorch's SchemaInfo, which ours must share.
#include "signature/schema_info.h"

#include "support/tensors.h"

namespace ocellus::test {
namespace {

const Slot i0 = Slot::input(0), i1 = Slot::input(1), i2 = Slot::input(2);
const Slot o0 = Slot::output(0), o1 = Slot::output(1);

const ArgumentValue kTensor = ArgumentValue::tensor(1);
const ArgumentValue kOtherTensor = ArgumentValue::tensor(2);
const ArgumentValue kListOfTensor{std::nullopt, 3, {kTensor.storage}};
const ArgumentValue kFalse = ArgumentValue::boolean(false);
const ArgumentValue kTrue = ArgumentValue::boolean(true);

constexpr auto kSub = "aten::sub.Tensor(Tensor self, Tensor other, *, Scalar alpha=1) -> Tensor";
constexpr auto kSubInPlace = "aten::sub_.Tensor(Tensor(a!) self, Tensor other, *, Scalar alpha=1) -> Tensor(a!)";
constexpr auto kWriterAndView = "aten::test(Tensor(a!) self, Tensor(b) other) -> (Tensor(a!), Tensor(b))";
constexpr auto kTwoWildcards = "aten::test(Tensor(a) a, Tensor(*) b, Tensor(*) c) -> (Tensor(a), Tensor(*))";
constexpr auto kListAndTensor = "aten::test(Tensor[] self, Tensor other) -> Tensor";
constexpr auto kListAndWildcard = "aten::test(Tensor a, Tensor[] b, Tensor(*) c) -> Tensor[]";

using Named = std::vector<std::pair<std::string, ArgumentValue>>;
using Positional = std::vector<std::optional<ArgumentValue>>;

SchemaInfo bound(std::string_view source, const Named& values = {}) {
  SchemaInfo info = SchemaInfo::parse(source);
  info.addArgumentValues(values);
  return info;
}

bool holds(const auto& layer, Slot outer, Slot inner) { return layer.may_contain_alias(outer, inner, false); }

testing::AssertionResult isRefused(std::string_view words, FunctionRef<void()> body) {
  return failsWith(ErrorCode::InvalidInput, words, body);
}

TEST(SchemaInfo, Fact01OnlyAWrittenArgumentIsMutable) {
  const SchemaInfo info = bound(kSubInPlace);
  EXPECT_TRUE(info.is_mutable("self"));
  EXPECT_FALSE(info.is_mutable("other"));
  EXPECT_FALSE(info.is_mutable("alpha"));
  EXPECT_TRUE(info.is_mutable());
  EXPECT_FALSE(bound(kSub).is_mutable());
}

TEST(SchemaInfo, Fact02AnUnknownArgumentIsAnError) {
  const SchemaInfo info = bound(kSubInPlace);
  EXPECT_TRUE(isRefused("no input 4", [&] { info.is_mutable(Slot::input(4)); }));
  EXPECT_TRUE(isRefused("no argument named 'named'", [&] { info.is_mutable("named"); }));
}

TEST(SchemaInfo, Fact03AnOutputAliasesTheInputOfItsSet) {
  EXPECT_TRUE(bound(kSubInPlace).may_alias(i0, o0));
  EXPECT_FALSE(bound(kSubInPlace).may_alias(i1, o0));
}

TEST(SchemaInfo, Fact04AnOutputAliasesThePeersOfItsSource) {
  EXPECT_TRUE(bound(kSubInPlace, {{"self", kTensor}, {"other", kTensor}}).may_alias(i1, o0));
}

TEST(SchemaInfo, Fact05AnOutputIsMutableIfItsSourceIs) {
  const SchemaInfo info = bound(kWriterAndView);
  EXPECT_TRUE(info.is_mutable(o0));
  EXPECT_FALSE(info.is_mutable(i1));
  EXPECT_FALSE(info.is_mutable(o1));
}

TEST(SchemaInfo, Fact06MutationSpreadsThroughSharedStorage) {
  const SchemaInfo info = bound(kWriterAndView, {{"self", kTensor}, {"other", kTensor}});
  EXPECT_TRUE(info.is_mutable(i1));
  EXPECT_TRUE(info.is_mutable(o1));
}

TEST(SchemaInfo, Fact07BatchNormWritesItsStatisticsInTraining) {
  SchemaInfo info = bound(
      "aten::batch_norm(Tensor input, Tensor? weight, Tensor? bias, Tensor? running_mean, Tensor? running_var, "
      "bool training, float momentum, float eps, bool cudnn_enabled) -> Tensor");
  EXPECT_TRUE(info.is_mutable("running_mean"));
  EXPECT_FALSE(info.is_mutable("weight"));
  info.addArgumentValue("training", kFalse);
  EXPECT_FALSE(info.is_mutable("running_mean"));
  info.addArgumentValue("training", kTrue);
  EXPECT_TRUE(info.is_mutable("running_mean"));
}

TEST(SchemaInfo, Fact08InstanceNormWritesItsStatisticsWhenItUsesTheInputs) {
  SchemaInfo info = bound(
      "aten::instance_norm(Tensor input, Tensor? weight, Tensor? bias, Tensor? running_mean, Tensor? running_var, "
      "bool use_input_stats, float momentum, float eps, bool cudnn_enabled) -> Tensor");
  EXPECT_TRUE(info.is_mutable("running_var"));
  info.addArgumentValue("use_input_stats", kFalse);
  EXPECT_FALSE(info.is_mutable("running_var"));
}

TEST(SchemaInfo, Fact09ADefaultIsNotABoundValue) {
  EXPECT_TRUE(bound("aten::rrelu_with_noise(Tensor self, Tensor noise, Scalar lower=0.125, "
                    "Scalar upper=0.3333333333333333, bool training=False, Generator? generator=None) -> Tensor")
                  .is_mutable("noise"));
}

TEST(SchemaInfo, Fact10RandomOperatorsAreNondeterministic) {
  EXPECT_TRUE(bound("aten::bernoulli(Tensor self, *, Generator? generator=None) -> Tensor").is_nondeterministic());
  EXPECT_FALSE(bound(kSubInPlace).is_nondeterministic());
}

TEST(SchemaInfo, Fact11DropoutIsDeterministicOutsideTraining) {
  SchemaInfo info = bound("aten::dropout(Tensor input, float p, bool train) -> Tensor");
  EXPECT_TRUE(info.is_nondeterministic());
  info.addArgumentValue("train", kFalse);
  EXPECT_FALSE(info.is_nondeterministic());
}

TEST(SchemaInfo, Fact12NativeDropoutIsAlwaysNondeterministic) {
  EXPECT_TRUE(bound("aten::native_dropout(Tensor input, float p, bool? train) -> (Tensor, Tensor)", {{"train", kFalse}})
                  .is_nondeterministic());
}

TEST(SchemaInfo, Fact13InputsAliasWhenTheyShareStorage) {
  EXPECT_FALSE(bound(kSub).may_alias(i0, i1));
  EXPECT_TRUE(bound(kSub, {{"self", kTensor}, {"other", kTensor}}).may_alias(i0, i1));
}

TEST(SchemaInfo, Fact14OutputsAliasWhenTheyShareASource) {
  constexpr auto kSource =
      "aten::aminmax.out(Tensor self, *, int? dim=None, bool keepdim=False, Tensor(a!) min, Tensor(b!) max) -> "
      "(Tensor(a!) min, Tensor(b!) max)";
  EXPECT_FALSE(bound(kSource).may_alias(o0, o1));
  EXPECT_TRUE(bound(kSource, {{"min", kTensor}, {"max", kTensor}}).may_alias(o0, o1));
}

TEST(SchemaInfo, Fact15TheWildcardIsASetInTheStaticLayer) {
  const Signature signature = Signature::parse("aten::test(Tensor(*) self) -> (Tensor(*), Tensor)");
  EXPECT_TRUE(signature.may_alias(o0, i0));
  EXPECT_FALSE(signature.may_alias(o1, i0));
}

TEST(SchemaInfo, Fact16WildcardsAliasOnlyEachOther) {
  const SchemaInfo info = bound(kTwoWildcards);
  EXPECT_TRUE(info.may_alias(i2, o1));
  EXPECT_FALSE(info.may_alias(i0, i1));
  EXPECT_FALSE(info.may_alias(i1, o0));
}

TEST(SchemaInfo, Fact17ThePeerOfAWildcardIsOne) {
  const SchemaInfo info = bound(kTwoWildcards, {{"a", kTensor}, {"b", kTensor}});
  EXPECT_TRUE(info.may_alias(i0, i2));
  EXPECT_TRUE(info.may_alias(i0, o1));
  EXPECT_TRUE(info.may_alias(i1, o0));
}

TEST(SchemaInfo, Fact18ASetOfTwoInputsIsAWildcard) {
  const SchemaInfo info =
      bound("aten::test(Tensor(a) a, Tensor(a) b, Tensor(*) c, Tensor(b) d) -> (Tensor(a), Tensor(*))");
  EXPECT_TRUE(info.may_alias(i0, i2));
  EXPECT_TRUE(info.may_alias(i2, o0));
  EXPECT_FALSE(info.may_alias(i2, Slot::input(3)));
}

TEST(SchemaInfo, Fact19ASetOfTwoOutputsIsAWildcard) {
  const SchemaInfo info = bound("aten::test(Tensor(a) a, Tensor(*) b) -> (Tensor(a), Tensor(a))");
  EXPECT_TRUE(info.may_alias(i0, i1));
  EXPECT_TRUE(info.may_alias(o0, i1));
}

TEST(SchemaInfo, Fact20NumbersNeverAlias) {
  EXPECT_FALSE(bound("aten::test(Tensor(a) a) -> int(a)").may_alias(i0, o0));
}

TEST(SchemaInfo, Fact21AListMayHoldAWildcardInTheStaticLayer) {
  const Signature signature = Signature::parse("aten::test(Tensor(*) self) -> (Tensor[], Tensor)");
  EXPECT_FALSE(signature.may_alias(o0, i0));
  EXPECT_TRUE(holds(signature, o0, i0));
  EXPECT_FALSE(holds(signature, i0, o0));
  EXPECT_TRUE(signature.may_contain_alias(i0, o0));
}

TEST(SchemaInfo, Fact22ListsMayShareElementsInTheStaticLayer) {
  const Signature signature = Signature::parse("aten::test(Tensor[] self) -> Tensor[]");
  EXPECT_FALSE(signature.may_alias(o0, i0));
  EXPECT_TRUE(holds(signature, o0, i0));
  EXPECT_TRUE(holds(signature, i0, o0));
}

TEST(SchemaInfo, Fact23AListDoesNotHoldAPlainTensor) { EXPECT_FALSE(bound(kListAndTensor).may_contain_alias(i0, i1)); }

TEST(SchemaInfo, Fact24AListHoldsATensorThatIsBoundInsideIt) {
  const SchemaInfo info = bound(kListAndTensor, {{"self", kListOfTensor}, {"other", kTensor}});
  EXPECT_TRUE(holds(info, i0, i1));
  EXPECT_FALSE(holds(info, i1, i0));
}

TEST(SchemaInfo, Fact25AListHoldsTheViewsOfItsElements) {
  const SchemaInfo info =
      bound("aten::test(Tensor(a) self, Tensor[] other) -> Tensor(a)", {{"self", kTensor}, {"other", kListOfTensor}});
  EXPECT_TRUE(holds(info, i1, o0));
  EXPECT_FALSE(holds(info, o0, i1));
}

TEST(SchemaInfo, Fact26AnOutputListMayHoldAnElementOfAnInputList) {
  constexpr auto kSource = "aten::test(Tensor self, Tensor[] other) -> Tensor[]";
  EXPECT_FALSE(bound(kSource).may_contain_alias(o0, i0));
  EXPECT_TRUE(bound(kSource, {{"self", kTensor}, {"other", kListOfTensor}}).may_contain_alias(o0, i0));
}

TEST(SchemaInfo, Fact27ContainmentLooksBothWays) {
  EXPECT_TRUE(bound(kListAndWildcard).may_contain_alias(i2, i1));
  EXPECT_FALSE(bound(kListAndWildcard).may_contain_alias(i0, i2));
}

TEST(SchemaInfo, Fact28AnElementOfABoundListIsAWildcard) {
  EXPECT_TRUE(bound(kListAndWildcard, {{"a", kTensor}, {"b", kListOfTensor}}).may_contain_alias(i0, i2));
}

TEST(SchemaInfo, Fact29QueriesReadTheSetsAfterTheCall) {
  const SchemaInfo info = bound("aten::split.Tensor(Tensor(a -> *) self, SymInt split_size, int dim=0) -> Tensor(a)[]");
  EXPECT_FALSE(info.may_alias(i0, o0));
  EXPECT_TRUE(holds(info, o0, i0));
}

TEST(SchemaInfo, Fact30MutationDoesNotSpreadThroughDeclaredSets) {
  const SchemaInfo info = bound("aten::test(Tensor(a!) x, Tensor(a) y) -> ()");
  EXPECT_TRUE(info.may_alias(i0, i1));
  EXPECT_FALSE(info.is_mutable("y"));
}

TEST(SchemaInfo, BindsByPositionWithGaps) {
  SchemaInfo info = bound("f(Tensor a, Tensor b, Tensor c) -> ()", {{"b", kTensor}});
  info.addArgumentValues(Positional{kOtherTensor, std::nullopt, kTensor});
  EXPECT_TRUE(info.may_alias(i1, i2));
  EXPECT_FALSE(info.may_alias(i0, i1));
}

TEST(SchemaInfo, RebindingLeavesNothingStale) {
  SchemaInfo info = bound(kTwoWildcards, {{"a", kTensor}, {"b", kTensor}});
  info.addArgumentValue("b", kOtherTensor);
  EXPECT_FALSE(info.may_alias(i0, i1));
  EXPECT_FALSE(info.may_alias(i0, i2));
}

TEST(SchemaInfo, ABindingThatFailsBindsNothing) {
  SchemaInfo info = bound(kSub);
  EXPECT_TRUE(isRefused("not 4", [&] { info.addArgumentValues(Positional(4, kTensor)); }));
  EXPECT_TRUE(isRefused(
      "'beta'", [&] { info.addArgumentValues(Named{{"self", kTensor}, {"other", kTensor}, {"beta", kTrue}}); }));
  EXPECT_FALSE(info.may_alias(i0, i1));
  EXPECT_TRUE(info.has_argument("alpha"));
  EXPECT_FALSE(info.hasInputArgumentNamed("beta"));
}

TEST(SchemaInfo, OtherNamespacesHaveOnlyTheEffectsThatTheyAreGiven) {
  constexpr auto kSource = "mine::dropout(Tensor x, Tensor mask, bool train) -> Tensor";
  EXPECT_FALSE(bound(kSource).is_nondeterministic());
  SchemaInfo info(Signature::parse(kSource), {true, "train", {"mask"}, "train"});
  EXPECT_TRUE(info.is_nondeterministic() && info.is_mutable("mask"));
  info.addArgumentValue("train", kFalse);
  EXPECT_FALSE(info.is_nondeterministic() || info.is_mutable("mask"));
}

TEST(Signature, ReadsNamesDefaultsAndKeywordArguments) {
  const Signature signature =
      Signature::parse(R"x(ns::op.out(int[2] a=[1, 2], str b="),\"", *, Tensor?[] c) -> (Tensor first, int))x");
  EXPECT_EQ(signature.name, "ns::op");
  EXPECT_EQ(signature.overload, "out");
  ASSERT_EQ(signature.arguments.size(), 3U);
  EXPECT_FALSE(signature.at(i1).keywordOnly);
  EXPECT_TRUE(signature.at(i2).keywordOnly);
  EXPECT_EQ(signature.at(i2).type.kind, ArgumentType::Kind::List);
  EXPECT_EQ(signature.at(i2).type.members.at(0).kind, ArgumentType::Kind::Optional);
  EXPECT_EQ(signature.at(o0).name, "first");
  EXPECT_EQ(signature.at(o1).type.name, "int");
}

TEST(Signature, ReadsEveryAnnotation) {
  const std::pair<const char*, std::optional<AliasAnnotation>> cases[] = {
      {"Tensor", std::nullopt},
      {"Tensor(a)", {{{"a"}, false}}},
      {"Tensor(a!)?", {{{"a"}, true}}},
      {"Tensor(a|b)", {{{"a", "b"}, false}}},
      {"Tensor(*|a)", {{{"*"}, false}}},
      {"Tensor(a -> *)", {{{"*"}, false}}},
      {"Tensor(a! -> a|b)", {{{"a", "b"}, true}}},
      {"Tensor(a!)[]", {{{}, true}}},
      {"Tensor[](a!)", {{{"a"}, true}}},
  };
  for (const auto& [type, expected] : cases) {
    const Signature signature = Signature::parse(text("f(", type, " x) -> ()"));
    EXPECT_TRUE(signature.at(i0).alias == expected) << type;
    EXPECT_EQ(signature.is_aliasing(i0), expected.has_value()) << type;
  }
  const Signature privateSets = Signature::parse("f(Tensor! a, Tensor! b) -> ()");
  EXPECT_TRUE(privateSets.is_mutable(i0));
  EXPECT_FALSE(privateSets.may_alias(i0, i1));
}

TEST(Signature, TypesDecideWhatCanAlias) {
  const std::tuple<const char*, const char*, bool> cases[] = {
      {"Tensor?", "Tensor", true},
      {"Union(int, Tensor)", "Tensor", true},
      {"(Tensor, int)", "(Tensor, str)", true},
      {"Dict(str, Tensor)", "Dict(str, Tensor)", true},
      {"my.Class", "my.Class", true},
      {"Any", "Any", true},
      {"my.Class", "my.Other", false},
      {"Tensor[]", "Tensor", false},
      {"str", "str", false},
  };
  for (const auto& [first, second, expected] : cases) {
    EXPECT_EQ(Signature::parse(text("f(", first, " x) -> (", second, ")")).typesMayAlias(i0, o0), expected) << first;
  }
}

TEST(Signature, SaysWhatItExpectedAndWhere) {
  const std::pair<const char*, const char*> cases[] = {
      {"", "a name at position 0"},
      {"f(Tensor x)", "'->' at position 11"},
      {"f(Tensor) -> ()", "a name at position 8"},
      {"f(Tensor(a x) -> ()", "')' at position 11"},
      {"f(int x, int x) -> ()", "a new name"},
      {"f(int x=) -> ()", "a default value"},
      {"f(str x='open) -> ()", "')'"},
      {"f() -> () more", "the end"},
  };
  for (const auto& entry : cases)
    EXPECT_TRUE(isRefused(entry.second, [&] { Signature::parse(entry.first); })) << entry.first;
  EXPECT_TRUE(isRefused("nested", [] { Signature::parse("f" + std::string(100, '(')); }));
  EXPECT_TRUE(failsWith(ErrorCode::LimitExceeded, "characters", [] { Signature::parse(std::string(20000, 'f')); }));
}

}  // namespace
}  // namespace ocellus::test
