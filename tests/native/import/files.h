// What the tests of the three importers share.
#pragma once

#include "support/sessions.h"

namespace ocellus::test {

using File = std::vector<uint8_t>;

/// Whether the model, given one input, has this as its first output.
testing::AssertionResult gives(const File& file, const Tensor& input, const Tensor& expected,
                               const ImportOptions& options = {});
testing::AssertionResult loadFailsWith(const File& file, ErrorCode code, std::string_view words,
                                       const ImportOptions& options = {});

/// Every cut-off copy that lacks more than padding is an invalid model.
void expectCutOffCopiesToBeRefused(const File& file);
/// A copy with one byte changed imports or throws an Error. The sanitizers watch for anything else.
void expectCorruptCopiesToBeHandled(const File& file);

}  // namespace ocellus::test
