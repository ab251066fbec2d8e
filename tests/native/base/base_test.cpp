#include <atomic>
#include <cmath>
#include <thread>

#include "base/arithmetic.h"
#include "support/sessions.h"

namespace ocellus::test {
namespace {

TEST(Arithmetic, OverflowIsAnErrorNotAWrap) {
  EXPECT_TRUE(
      failsWith(ErrorCode::LimitExceeded, "overflows", [] { checkedMultiply(int64_t{1} << 32, int64_t{1} << 31); }));
  EXPECT_TRUE(failsWith(ErrorCode::LimitExceeded, "overflows", [] { checkedAdd(INT64_MAX, 1); }));
  EXPECT_TRUE(failsWith(ErrorCode::LimitExceeded, "2 GiB", [] { toSize(int64_t{1} << 32); }));
  EXPECT_EQ(saturateToInteger(1e30), INT64_MAX);
  EXPECT_EQ(saturateToInteger(std::nan("")), 0);
}

TEST(Arithmetic, EveryHalfFloatHasTheValueOfItsFields) {
  for (int bits = 0; bits < 0x10000; ++bits) {
    const int exponent = bits >> 10 & 31;
    const int mantissa = bits & 1023;
    const std::array<uint8_t, 2> bytes{static_cast<uint8_t>(bits), static_cast<uint8_t>(bits >> 8)};
    float actual = 0;
    widen(Half::Float16, bytes, &actual);
    ASSERT_EQ(std::signbit(actual), bits >= 0x8000);
    if (exponent == 31) {
      ASSERT_TRUE(mantissa == 0 ? std::isinf(actual) : std::isnan(actual));
    } else {
      ASSERT_EQ(std::abs(actual),
                exponent == 0 ? std::ldexp(mantissa, -24) : std::ldexp(1024 + mantissa, exponent - 25));
    }
  }
}

TEST(ThreadPool, RunsEachTaskOnceWhateverHelpersThereAre) {
  Random random(1);
  for (int job = 0; job < 500; ++job) {
    // The pool has two helpers, so some of these threads never come.
    const auto threads = static_cast<size_t>(random.between(1, 6));
    std::vector<std::atomic<int>> calls(random.between(0, 40));
    sharedPool().run(threads, calls.size(),
                     [&](size_t task, size_t thread) { calls[task] += thread < threads ? 1 : 100; });
    ASSERT_TRUE(std::ranges::all_of(calls, [](const auto& count) { return count == 1; })) << job;
  }
}

TEST(ThreadPool, WakesAHelperThatHasGoneToSleep) {
  sharedPool();
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  // Each task waits for the other, so one thread cannot finish them.
  std::atomic<int> arrived = 0;
  std::atomic<size_t> threadSum = 0;
  sharedPool().run(2, 2, [&](size_t /*task*/, size_t thread) {
    threadSum += thread;
    for (++arrived; arrived < 2;) std::this_thread::yield();
  });
  EXPECT_EQ(threadSum, 1U);
}

TEST(ThreadPoolDeathTest, TrapsWhenAHelperHasCrashedInATask) {
  const auto crash = [] {
    static ThreadPool pool;
    std::thread([] { pool.serve(1); }).detach();
    std::atomic<bool> entered = false;
    pool.run(2, 2, [&](size_t /*task*/, size_t thread) {
      if (thread == 1) {
        pool.reportCrash();
        entered = true;
      }
      while (thread == 1 || !entered) std::this_thread::yield();
    });
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_DEATH(crash(), "");
}

}  // namespace
}  // namespace ocellus::test
