#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <system_error>
#include <vector>

#include "safe_nvcc/smoke/trial.hpp"

// What helps to tell why a trial went wrong.
namespace safe_nvcc {

/// A GPU as NVML lists it, whether or not it is visible.
struct NvmlGpu {
  Gpu gpu;
  std::string uuid{};
  int free_megabytes = 0;
  int total_megabytes = 0;  ///< 0 if it is not known.
};

struct NvmlFacts {
  int start_error = 0;  ///< An nvmlReturn_t.
  std::optional<DriverVersion> driver{};
  std::vector<NvmlGpu> gpus{};

  /// Null if it is not listed, or its memory is not known.
  [[nodiscard]] const NvmlGpu* memory_of(const GpuTrial& gpu) const;
};

struct DeviceFile {
  std::string path;
  std::error_code error;  ///< From opening it.
};

/// What the kernel shows of NVIDIA's hardware and driver.
struct KernelFacts {
  std::optional<DriverVersion> module{};
  Strings cards{};  ///< On the PCI bus, whether or not a driver runs them.
  std::vector<DeviceFile> control_files{};
  std::vector<DeviceFile> gpu_files{};
};

struct Surroundings {
  os::Path library_file{};                     ///< The trial's libcuda, behind symbolic links.
  std::optional<std::string> library_entry{};  ///< The entry of LD_LIBRARY_PATH that led to it.
  std::optional<std::string> visible_devices{};
  bool jit_disabled = false;
  bool jit_forced = false;
  NvmlFacts nvml{};
  KernelFacts kernel{};
};

/// `root` stands for "/". Device files are tried only if `open_devices`, as that wakes the GPUs.
KernelFacts read_kernel_facts(const os::Path& root, bool open_devices);

/// Asks NVML in a child process, unless the driver has just hung.
Surroundings look_around(const Trial& trial);

}  // namespace safe_nvcc
