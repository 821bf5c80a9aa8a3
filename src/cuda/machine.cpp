#include "safe_nvcc/cuda/machine.hpp"

#include <algorithm>

#include "safe_nvcc/support/text.hpp"

namespace safe_nvcc {

std::string to_string(const Gpu& gpu) {
  const std::string arch = sm_name({gpu.capability});
  return gpu.name.empty() ? arch : cat(gpu.name, " (", arch, ')');
}

std::vector<Gpu> one_of_each_capability(std::vector<Gpu> gpus) {
  std::stable_sort(gpus.begin(), gpus.end(),
                   [](const Gpu& a, const Gpu& b) { return a.capability < b.capability; });
  const auto same = [](const Gpu& a, const Gpu& b) { return a.capability == b.capability; };
  gpus.erase(std::unique(gpus.begin(), gpus.end(), same), gpus.end());
  return gpus;
}

std::string to_string(const Driver& driver) {
  return driver.version ? cat("driver ", *driver.version) : cat("the CUDA ", driver.cuda.value(), " driver");
}

}  // namespace safe_nvcc
