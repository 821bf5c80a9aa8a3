#include "safe_nvcc/probe/gpus.hpp"

#include <array>

#include "safe_nvcc/os/environment.hpp"
#include "safe_nvcc/os/library.hpp"
#include "safe_nvcc/os/process.hpp"
#include "safe_nvcc/probe/driver_api.hpp"
#include "safe_nvcc/probe/visible_devices.hpp"
#include "safe_nvcc/support/lists.hpp"

namespace safe_nvcc {
namespace {

constexpr std::chrono::seconds longest_gpu_query{4};
constexpr std::chrono::hours lifetime_of_hang{1};
/// A driver that is there but shows no GPU may just be starting.
constexpr std::chrono::minutes lifetime_of_fault{1};

struct GpuSurvey {
  std::vector<Gpu> gpus;
  Driver driver;
  bool certain = false;
  bool found_library = false;
};

CudaVersion cuda_version_from_api(int number) {
  return {number / 1000, number % 1000 / 10};
}

std::optional<std::vector<ListedGpu>> list_with_nvml(const os::Library& nvml) {
  using namespace driver_api;
  const auto get_count = SAFE_NVCC_FIND(nvml, nvmlDeviceGetCount_v2);
  const auto get_handle = SAFE_NVCC_FIND(nvml, nvmlDeviceGetHandleByIndex_v2);
  const auto get_capability = SAFE_NVCC_FIND(nvml, nvmlDeviceGetCudaComputeCapability);
  const auto get_text = [](auto function, nvmlDevice_t device) {
    std::array<char, NVML_DEVICE_NAME_V2_BUFFER_SIZE + 1> text{};
    const bool known = function != nullptr && function(device, text.data(), text.size() - 1) == NVML_SUCCESS;
    return std::string(known ? text.data() : "");
  };
  unsigned count = 0;
  if (get_count == nullptr || get_handle == nullptr || get_capability == nullptr ||
      get_count(&count) != NVML_SUCCESS) {
    return std::nullopt;
  }
  std::vector<ListedGpu> listed;
  for (unsigned i = 0; i < count; ++i) {
    nvmlDevice_t device = nullptr;
    int major = 0;
    int minor = 0;
    if (get_handle(i, &device) != NVML_SUCCESS || get_capability(device, &major, &minor) != NVML_SUCCESS) {
      return std::nullopt;
    }
    listed.push_back(
        {{Capability::of(major, minor), get_text(SAFE_NVCC_FIND(nvml, nvmlDeviceGetName), device)},
         get_text(SAFE_NVCC_FIND(nvml, nvmlDeviceGetUUID), device)});
  }
  return listed;
}

void survey_with_nvml(GpuSurvey& survey) {
  using namespace driver_api;
  const auto nvml = os::Library::open(nvml_library);
  const auto init = nvml ? SAFE_NVCC_FIND(*nvml, nvmlInit_v2) : nullptr;
  survey.found_library = nvml.has_value();
  if (init == nullptr || init() != NVML_SUCCESS) {
    return;
  }
  std::array<char, NVML_SYSTEM_DRIVER_VERSION_BUFFER_SIZE + 1> version{};
  if (const auto get = SAFE_NVCC_FIND(*nvml, nvmlSystemGetDriverVersion);
      get != nullptr && get(version.data(), version.size() - 1) == NVML_SUCCESS) {
    survey.driver.version = DriverVersion::parse(version.data());
  }
  int cuda = 0;
  if (const auto get = SAFE_NVCC_FIND(*nvml, nvmlSystemGetCudaDriverVersion);
      get != nullptr && get(&cuda) == NVML_SUCCESS && cuda > 0) {
    survey.driver.cuda = cuda_version_from_api(cuda);
  }
  if (const auto listed = list_with_nvml(*nvml)) {
    VisibleGpus visible =
        visible_gpus(*listed, os::variable("CUDA_VISIBLE_DEVICES"), os::variable("CUDA_DEVICE_ORDER"));
    survey.gpus = std::move(visible.gpus);
    survey.certain = visible.certain && !listed->empty();
  }
}

void survey_with_driver_api(GpuSurvey& survey) {
  using namespace driver_api;
  const auto cuda = os::Library::open(cuda_library);
  if (!cuda) {
    return;
  }
  survey.found_library = true;
  const auto init = SAFE_NVCC_FIND(*cuda, cuInit);
  const auto get_version = SAFE_NVCC_FIND(*cuda, cuDriverGetVersion);
  const auto get_count = SAFE_NVCC_FIND(*cuda, cuDeviceGetCount);
  const auto get_device = SAFE_NVCC_FIND(*cuda, cuDeviceGet);
  const auto get_name = SAFE_NVCC_FIND(*cuda, cuDeviceGetName);
  const auto get_attribute = SAFE_NVCC_FIND(*cuda, cuDeviceGetAttribute);
  int count = 0;
  // A stub library stops here, with an error from cuInit.
  if (init == nullptr || get_count == nullptr || get_device == nullptr || get_attribute == nullptr ||
      init(0) != CUDA_SUCCESS || get_count(&count) != CUDA_SUCCESS) {
    return;
  }
  if (int version = 0; get_version != nullptr && get_version(&version) == CUDA_SUCCESS && version > 0) {
    survey.driver.cuda = cuda_version_from_api(version);
  }
  survey.gpus.clear();
  survey.certain = true;
  for (int i = 0; i < count; ++i) {
    CUdevice device = 0;
    int major = 0;
    int minor = 0;
    std::array<char, 256> name{};
    if (get_device(&device, i) == CUDA_SUCCESS &&
        get_attribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device) == CUDA_SUCCESS &&
        get_attribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device) == CUDA_SUCCESS) {
      const bool named =
          get_name != nullptr && get_name(name.data(), name.size() - 1, device) == CUDA_SUCCESS;
      survey.gpus.push_back({Capability::of(major, minor), named ? name.data() : ""});
    }
  }
}

/// Lines of a word and a value.
std::string survey_text() {
  GpuSurvey survey;
  survey_with_nvml(survey);
  if (!survey.certain) {
    survey_with_driver_api(survey);
  }
  std::string text = survey.found_library && !survey.certain ? "fault\n" : "";
  text += survey.driver.version ? cat("driver ", *survey.driver.version, '\n') : "";
  text += survey.driver.cuda ? cat("cuda ", *survey.driver.cuda, '\n') : "";
  for (const Gpu& gpu : survey.gpus) {
    text += cat("gpu ", gpu.capability, ' ', printable(gpu.name), '\n');
  }
  return text;
}

Cache::Entry survey_in_child(bool& hung) {
  const os::Captured child =
      os::run_isolated([](const os::Send& send) { send(survey_text()); }, longest_gpu_query);
  hung = child.ending.timed_out;
  if (hung) {
    return {"", lifetime_of_hang};
  }
  const bool faulty = !child.ending.succeeded() || child.output.starts_with("fault");
  return {child.output, faulty ? std::optional<std::chrono::seconds>(lifetime_of_fault) : std::nullopt};
}

LocalGpus local_gpus_from(std::string_view text, bool hung) {
  LocalGpus local{{}, {}, hung};
  Driver driver;
  for (std::string_view line : split(text, "\n")) {
    if (consume(line, "driver ")) {
      driver.version = DriverVersion::parse(line);
    } else if (consume(line, "cuda ")) {
      driver.cuda = CudaVersion::parse(line);
    } else if (consume(line, "gpu ")) {
      const std::size_t space = line.find(' ');
      if (const auto capability = Capability::parse(line.substr(0, space))) {
        local.gpus.push_back({*capability, std::string(line.substr(space + 1))});
      }
    }
  }
  local.driver = driver.version || driver.cuda ? std::optional(driver) : std::nullopt;
  return local;
}

std::string gpu_cache_key() {
  std::string key = os::system_identity({driver_api::nvml_library, driver_api::cuda_library});
  key += os::read_file("/proc/driver/nvidia/version", 4096).value_or("");
  for (const char* name : {"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "NVIDIA_VISIBLE_DEVICES"}) {
    key += cat('\n', os::variable(name).value_or("unset"));
  }
  // A batch system gives each job its own GPUs through a control group.
  return cat(key, '\n', os::read_file("/proc/self/cgroup", 1U << 16U).value_or(""));
}

}  // namespace

LocalGpus find_local_gpus(const Cache& cache) {
  bool hung = false;
  const std::string text = cache.find_or_make("gpus", gpu_cache_key(), [&] { return survey_in_child(hung); });
  return local_gpus_from(text, hung);
}

LocalGpus refresh_local_gpus(const Cache& cache) {
  bool hung = false;
  const Cache::Entry entry = survey_in_child(hung);
  cache.store("gpus", gpu_cache_key(), entry);
  return local_gpus_from(entry.value, hung);
}

}  // namespace safe_nvcc
