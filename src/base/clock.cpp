#include "base/clock.h"

#include <ctime>

namespace ocellus {
namespace {

int64_t nanosecondsOf(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return int64_t{time.tv_sec} * 1'000'000'000 + time.tv_nsec;
}

}  // namespace

int64_t wallNanoseconds() { return nanosecondsOf(CLOCK_REALTIME); }

int64_t steadyNanoseconds() { return nanosecondsOf(CLOCK_MONOTONIC); }

}  // namespace ocellus
