#include "signature/aten.h"

#include <algorithm>

namespace ocellus {
namespace {

constexpr std::string_view kNamespace = "aten::";

constexpr std::string_view kRandom[] = {
    "dropout",
    "dropout_",
    "native_dropout",
    "_fused_dropout",
    "feature_dropout",
    "feature_dropout_",
    "alpha_dropout",
    "alpha_dropout_",
    "feature_alpha_dropout",
    "feature_alpha_dropout_",
    "bernoulli",
    "bernoulli_",
    "multinomial",
    "normal",
    "normal_",
    "poisson",
    "binomial",
    "_standard_gamma",
    "rrelu",
    "rrelu_",
    "rrelu_with_noise",
    "rrelu_with_noise_",
    "rand",
    "rand_like",
    "randn",
    "randn_like",
    "randint",
    "randint_like",
    "randperm",
};

constexpr std::string_view kKeepStatistics[] = {
    "batch_norm",       "instance_norm",     "_batch_norm_impl_index",
    "cudnn_batch_norm", "miopen_batch_norm", "native_batch_norm",
};

constexpr std::string_view kTrainingFlags[] = {"training", "train", "use_input_stats"};

bool lists(std::span<const std::string_view> names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

}  // namespace

ConditionalEffects atenEffects(const Signature& signature) {
  if (!signature.name.starts_with(kNamespace)) return {};
  const std::string_view name = std::string_view(signature.name).substr(kNamespace.size());
  const auto* flag = std::ranges::find_if(
      kTrainingFlags, [&](std::string_view candidate) { return signature.findArgument(candidate).has_value(); });

  ConditionalEffects effects;
  effects.random = lists(kRandom, name);
  if (flag == std::end(kTrainingFlags)) return effects;
  if (name == "dropout" && signature.overload.empty()) effects.randomFlag = *flag;
  if (lists(kKeepStatistics, name)) {
    effects.writeFlag = *flag;
    effects.writes = {"running_mean", "running_var"};
  } else if (name.starts_with("rrelu_with_noise")) {
    effects.writeFlag = *flag;
    effects.writes = {"noise"};
  }
  return effects;
}

}  // namespace ocellus
