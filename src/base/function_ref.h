#pragma once

#include <type_traits>
#include <utility>

namespace ocellus {

template <class Signature>
class FunctionRef;

/// A callable that is borrowed for the length of a call; it never allocates.
template <class Result, class... Arguments>
class FunctionRef<Result(Arguments...)> {
 public:
  template <class Callable>
    requires(!std::is_same_v<Callable, FunctionRef>)
  FunctionRef(const Callable& callable)
      : callable_(static_cast<const void*>(&callable)),
        invoke_([](const void* target, Arguments... arguments) -> Result {
          return (*static_cast<const Callable*>(target))(std::forward<Arguments>(arguments)...);
        }) {}

  Result operator()(Arguments... arguments) const { return invoke_(callable_, std::forward<Arguments>(arguments)...); }

 private:
  const void* callable_;
  Result (*invoke_)(const void*, Arguments...);
};

}  // namespace ocellus
