#include "safe_nvcc/smoke/surroundings.hpp"

#include <array>

#include "safe_nvcc/os/environment.hpp"
#include "safe_nvcc/os/library.hpp"
#include "safe_nvcc/os/system.hpp"
#include "safe_nvcc/probe/driver_api.hpp"
#include "safe_nvcc/smoke/records.hpp"
#include "safe_nvcc/support/lists.hpp"

namespace safe_nvcc {
namespace {

template <class Function, class... Arguments>
bool nvml_answers(Function* function, Arguments... arguments) {
  return function != nullptr && function(arguments...) == driver_api::NVML_SUCCESS;
}

void send_listed_gpu(const os::Library& nvml, driver_api::nvmlDevice_t device, const os::Send& send) {
  using namespace driver_api;
  std::array<char, NVML_DEVICE_NAME_V2_BUFFER_SIZE> name{};
  std::array<char, NVML_DEVICE_UUID_V2_BUFFER_SIZE> uuid{};
  int major = 0;
  int minor = 0;
  nvmlMemory_t memory{};
  nvml_answers(SAFE_NVCC_FIND(nvml, nvmlDeviceGetName), device, name.data(), NVML_DEVICE_NAME_V2_BUFFER_SIZE);
  nvml_answers(SAFE_NVCC_FIND(nvml, nvmlDeviceGetUUID), device, uuid.data(), NVML_DEVICE_UUID_V2_BUFFER_SIZE);
  nvml_answers(SAFE_NVCC_FIND(nvml, nvmlDeviceGetMemoryInfo), device, &memory);
  if (nvml_answers(SAFE_NVCC_FIND(nvml, nvmlDeviceGetCudaComputeCapability), device, &major, &minor)) {
    send(ChildRecord::write("gpu", Capability::of(major, minor).number, name.data(), uuid.data(),
                            memory.free >> 20, memory.total >> 20));
  }
}

void send_nvml_facts(const os::Send& send) {
  using namespace driver_api;
  const auto nvml = os::Library::open(nvml_library);
  const auto start = nvml ? SAFE_NVCC_FIND(*nvml, nvmlInit_v2) : nullptr;
  if (start == nullptr) {
    return;
  }
  if (const int error = start(); error != NVML_SUCCESS) {
    send(ChildRecord::write("start-error", error));
    return;
  }
  std::array<char, NVML_SYSTEM_DRIVER_VERSION_BUFFER_SIZE> version{};
  if (nvml_answers(SAFE_NVCC_FIND(*nvml, nvmlSystemGetDriverVersion), version.data(),
                   NVML_SYSTEM_DRIVER_VERSION_BUFFER_SIZE)) {
    send(ChildRecord::write("driver", version.data()));
  }
  unsigned count = 0;
  nvml_answers(SAFE_NVCC_FIND(*nvml, nvmlDeviceGetCount_v2), &count);
  for (unsigned index = 0; index < count; ++index) {
    if (nvmlDevice_t device = nullptr;
        nvml_answers(SAFE_NVCC_FIND(*nvml, nvmlDeviceGetHandleByIndex_v2), index, &device)) {
      send_listed_gpu(*nvml, device, send);
    }
  }
}

NvmlFacts ask_nvml_for_facts(std::chrono::seconds time_limit) {
  NvmlFacts facts;
  for (const ChildRecord& record :
       ChildRecord::read_all(os::run_isolated(send_nvml_facts, time_limit).output)) {
    if (record.is("start-error")) {
      facts.start_error = record.number(0);
    } else if (record.is("driver")) {
      facts.driver = DriverVersion::parse(record.text(0));
    } else if (record.is("gpu")) {
      facts.gpus.push_back(
          {{{record.number(0)}, record.text(1)}, record.text(2), record.number(3), record.number(4)});
    }
  }
  return facts;
}

std::string short_system_file(const os::Path& path) {
  return std::string(trim(os::read_file(path, std::size_t{1} << 16).value_or("")));
}

std::optional<DriverVersion> kernel_module_version(const os::Path& root) {
  const std::string text = short_system_file(root / "sys/module/nvidia/version") + ' ' +
                           short_system_file(root / "proc/driver/nvidia/version");
  for (const std::string_view word : split(text, " \n")) {
    if (const auto version = DriverVersion::parse(word)) {
      return version;
    }
  }
  return std::nullopt;
}

/// pci.ids has a line such as "\t1180  GK104 [GeForce GTX 680]" for each device, under its vendor's.
std::string card_name(const os::Path& root, const std::string& device) {
  for (const char* place : {"usr/share/misc/pci.ids", "usr/share/hwdata/pci.ids"}) {
    const std::string list = os::read_file(root / place, std::size_t{16} << 20).value_or("");
    bool nvidias = false;
    for (std::string_view line : split(list, "\n")) {
      if (!line.starts_with('\t') && !line.starts_with('#')) {
        nvidias = line.starts_with("10de ");
      } else if (nvidias && consume(line, cat('\t', device, ' '))) {
        line.remove_prefix(line.find('[') + 1);
        return std::string(trim(line.substr(0, line.find(']'))));
      }
    }
  }
  return "PCI device 10de:" + device;
}

Strings nvidia_cards(const os::Path& root) {
  Strings cards;
  for (const os::Path& slot : os::list_folder(root / "sys/bus/pci/devices")) {
    // Class 3 is display controllers; a card also has a sound device.
    if (short_system_file(slot / "vendor") == "0x10de" &&
        short_system_file(slot / "class").starts_with("0x03")) {
      const std::string device = short_system_file(slot / "device");
      add_once(cards, card_name(root, device.substr(device.find('x') + 1)));
    }
  }
  return cards;
}

std::optional<std::string> library_path_entry_of(const os::Path& library) {
  for (const os::Path& entry : os::folders_in("LD_LIBRARY_PATH")) {
    if (os::real_path(entry) == os::real_path(library.has_parent_path() ? library.parent_path() : ".")) {
      return entry.string();
    }
  }
  return std::nullopt;
}

}  // namespace

const NvmlGpu* NvmlFacts::memory_of(const GpuTrial& gpu) const {
  return find_first(gpus,
                    [&](const NvmlGpu& each) { return each.uuid == gpu.uuid && each.total_megabytes > 0; });
}

KernelFacts read_kernel_facts(const os::Path& root, bool open_devices) {
  KernelFacts facts{kernel_module_version(root), nvidia_cards(root)};
  if (!open_devices) {
    return facts;
  }
  const auto try_file = [&](const std::string& name) {
    return DeviceFile{"/dev/" + name, os::try_opening(root / "dev" / name)};
  };
  facts.control_files = {try_file("nvidiactl"), try_file("nvidia-uvm")};
  for (const os::Path& path : os::list_folder(root / "dev")) {
    const std::string name = path.filename().string();
    if (std::string_view number = name; consume(number, "nvidia") && parse_number(number)) {
      facts.gpu_files.push_back(try_file(name));
    }
  }
  return facts;
}

Surroundings look_around(const Trial& trial) {
  Surroundings around;
  if (trial.library) {
    around.library_file = os::real_path(*trial.library).value_or(*trial.library);
    around.library_entry = library_path_entry_of(*trial.library);
  }
  around.visible_devices = os::variable("CUDA_VISIBLE_DEVICES");
  around.jit_disabled = os::variable("CUDA_DISABLE_PTX_JIT") == "1";
  around.jit_forced = os::variable("CUDA_FORCE_PTX_JIT") == "1";
  if (!trial.death) {
    around.nvml = ask_nvml_for_facts(trial.time_limit);
  }
  around.kernel = read_kernel_facts("/", trial.start_error.has_value());
  return around;
}

}  // namespace safe_nvcc
