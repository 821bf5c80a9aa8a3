// Times the two loops in turns, and prints the nanoseconds for one launch in each round.
#include <chrono>
#include <cstdio>
#include <cstdlib>

bool plain(int launches);
bool guarded(int launches);

namespace {

double nanoseconds_each(bool (*loop)(int)) {
  constexpr int launches = 5000;
  const auto start = std::chrono::steady_clock::now();
  if (!loop(launches)) {
    std::exit(1);
  }
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count() /
         launches;
}

}  // namespace

int main() {
  for (int round = 0; round < 100; ++round) {
    const double first = nanoseconds_each(plain);
    const double with_guard = nanoseconds_each(guarded) + nanoseconds_each(guarded);
    std::printf("%f %f\n", (first + nanoseconds_each(plain)) / 2, with_guard / 2);
  }
}
