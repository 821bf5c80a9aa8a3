#include "safe_nvcc/binary/gpu_file.hpp"
#include "safe_nvcc/probe/driver_api.hpp"
#include "safe_nvcc/rules/drivers.hpp"
#include "safe_nvcc/rules/errors.hpp"
#include "safe_nvcc/rules/toolkits.hpp"
#include "safe_nvcc/smoke/diagnosis.hpp"

namespace safe_nvcc {
namespace {

/// A context takes a few hundred megabytes, and more on a large GPU.
constexpr int megabytes_for_a_context = 1024;

std::string gpu_label(const Evidence& evidence, std::size_t index) {
  return cat("GPU ", index, ", ", evidence.trial.gpus[index].gpu);
}

std::optional<Finding> diagnose_refusal(const Evidence& evidence, std::size_t index, const CallError& error) {
  using namespace driver_api;
  const GpuTrial& gpu = evidence.trial.gpus[index];
  const std::string label = gpu_label(evidence, index);
  const std::string result = cat(", so a program would get ", evidence.error_text(error.code));
  // nvidia-smi numbers the GPUs in another way.
  const std::string reset =
      cat("`nvidia-smi -i ", gpu.uuid.empty() ? cat(index) : gpu.uuid, " -c DEFAULT` as root");
  const bool refused = error.code == CUDA_ERROR_DEVICE_UNAVAILABLE || error.code == CUDA_ERROR_INVALID_DEVICE;
  if (gpu.compute_mode == CU_COMPUTEMODE_PROHIBITED) {
    return Finding{"gpu-prohibited", Severity::error, cat(label, ", is in prohibited compute mode", result),
                   cat("run ", reset, ", or choose another with CUDA_VISIBLE_DEVICES")};
  }
  if (refused && gpu.compute_mode != CU_COMPUTEMODE_DEFAULT) {
    return Finding{
        "gpu-busy", Severity::error, cat(label, ", is in exclusive mode and another process has it", result),
        cat("wait for that process, choose another GPU with CUDA_VISIBLE_DEVICES, or run ", reset)};
  }
  const NvmlGpu* memory = evidence.around.nvml.memory_of(gpu);
  const bool looks_full = memory != nullptr && memory->free_megabytes < megabytes_for_a_context;
  if (error.code == CUDA_ERROR_OUT_OF_MEMORY && memory != nullptr && !looks_full) {
    return Finding{"driver-failed", Severity::error,
                   cat(error.call, " ran out of memory on ", label, ", though it has ",
                       memory->free_megabytes, " MB free", result),
                   "lift this process's limits on memory (ulimit -v and -l)"};
  }
  if (error.code == CUDA_ERROR_OUT_OF_MEMORY || (refused && looks_full)) {
    return Finding{
        "gpu-memory-full", Severity::error,
        cat(label, ", has ",
            memory != nullptr ? cat("only ", memory->free_megabytes, " of ", memory->total_megabytes, " MB")
                              : "no memory",
            " free", result),
        "end a process that `nvidia-smi` shows on it, or choose another GPU with CUDA_VISIBLE_DEVICES"};
  }
  if (error.code == CUDA_ERROR_DEVICE_UNAVAILABLE) {
    return Finding{"gpu-busy", Severity::error,
                   cat(label, ", is busy or unavailable, though it is in the default mode", result),
                   "see what `nvidia-smi` shows on it; if nothing, it needs a reset or a reboot"};
  }
  return std::nullopt;
}

std::string rebuild_for(const Evidence& evidence, const Gpu& gpu) {
  const Arch arch{gpu.capability};
  const auto toolkits = toolkits_for(evidence.rules, arch);
  return cat("rebuild with -gencode arch=", compute_name(arch), ",code=", sm_name(arch),
             !toolkits         ? ""
             : toolkits->until ? cat(" (CUDA ", toolkits->since.value(), " to ", *toolkits->until, ')')
                               : cat(" (CUDA ", toolkits->since.value(), " or later)"));
}

/// `lost` says what would not load; this adds why, and the cure.
Finding explain_load_failure(const Evidence& evidence, const std::string& lost, const LoadFailure& failure,
                             const Gpu& gpu) {
  using namespace driver_api;
  const int code = failure.error.code;
  const std::string images = and_list(failure.images);
  const std::string rebuild = rebuild_for(evidence, gpu);
  const auto driver = evidence.driver();
  const std::string driver_name = driver ? to_string(*driver) : "the driver";
  const auto finding = [&](const char* name, const std::string& cause, const std::string& fix) {
    return Finding{name, Severity::error, cat(lost, ": ", cause, "; ", evidence.error_text(code)), fix};
  };

  if (evidence.around.jit_forced &&
      (code == CUDA_ERROR_NO_BINARY_FOR_GPU || code == CUDA_ERROR_UNSUPPORTED_PTX_VERSION)) {
    return finding("ptx-jit-forced",
                   cat("CUDA_FORCE_PTX_JIT leaves only PTX that the driver can use, and there is ", images),
                   "unset CUDA_FORCE_PTX_JIT");
  }
  switch (code) {
    case CUDA_ERROR_NO_BINARY_FOR_GPU:
      return finding("smoke-failed", cat("there is only code for ", images), rebuild);
    case CUDA_ERROR_NOT_FOUND:
      return finding("smoke-failed", cat("the device link gave it no code for this GPU, from ", images),
                     rebuild + ", in the compile and in the link");
    case CUDA_ERROR_UNSUPPORTED_PTX_VERSION: {
      const auto needed = failure.ptx ? first_driver_for(evidence.rules, *failure.ptx) : std::nullopt;
      return finding(
          "smoke-failed", cat("only its PTX fits, and that is too new for ", driver_name),
          cat(rebuild, ", or install ", needed ? cat("driver ", *needed, " or later") : "a newer driver"));
    }
    case CUDA_ERROR_JIT_COMPILATION_DISABLED:
      return finding("ptx-jit-disabled", "only its PTX fits, and CUDA_DISABLE_PTX_JIT is set",
                     "unset CUDA_DISABLE_PTX_JIT, or " + rebuild);
    case CUDA_ERROR_JIT_COMPILER_NOT_FOUND:
      return finding("smoke-failed", "only its PTX fits, and the driver's PTX compiler is not installed",
                     "install libnvidia-ptxjitcompiler, or " + rebuild);
    case CUDA_ERROR_INVALID_PTX:
      return finding("smoke-failed",
                     cat(driver_name, " rejects its PTX",
                         failure.error.log.empty() ? "" : cat(" (", failure.error.log, ')')),
                     rebuild);
    case CUDA_ERROR_INVALID_IMAGE:
      return finding("smoke-failed", cat("the code is damaged, or in a form too new for ", driver_name),
                     "rebuild it; if that does not help, update the driver or use an older toolkit");
    case CUDA_ERROR_OUT_OF_MEMORY:
      return finding("gpu-memory-full", "its code and variables do not fit in the free memory",
                     "end a process that `nvidia-smi` shows on the GPU");
    default:
      break;
  }
  if (find_error(evidence.rules, code) == find_error(evidence.rules, "cudaErrorInsufficientDriver")) {
    return finding(
        "driver-too-old", cat(driver_name, " is too old for the toolkit that built it"),
        cat("update the driver",
            evidence.trial.cuda ? cat(", or build with CUDA ", *evidence.trial.cuda, " or older") : ""));
  }
  return finding("smoke-failed", failure.error.call + " failed", cat("run `safe-nvcc explain ", code, '`'));
}

}  // namespace

Findings diagnose_jit_variables(const Surroundings& around) {
  Findings findings;
  if (around.jit_disabled) {
    findings.push_back(
        {"ptx-jit-disabled", Severity::warning,
         cat("CUDA_DISABLE_PTX_JIT is set, so code with only PTX for this GPU fails with error ",
             int{driver_api::CUDA_ERROR_JIT_COMPILATION_DISABLED}),
         "unset CUDA_DISABLE_PTX_JIT"});
  }
  if (around.jit_forced) {
    findings.push_back({"ptx-jit-forced", Severity::warning,
                        cat("CUDA_FORCE_PTX_JIT is set, so machine code is passed over, and code without PTX "
                            "fails with error ",
                            int{driver_api::CUDA_ERROR_NO_BINARY_FOR_GPU}),
                        "unset CUDA_FORCE_PTX_JIT"});
  }
  return findings;
}

std::optional<Finding> diagnose_gpu(const Evidence& evidence, std::size_t gpu) {
  const GpuTrial& tried = evidence.trial.gpus[gpu];
  const std::string where = " on " + gpu_label(evidence, gpu) + ',';
  if (tried.death) {
    return diagnose_death(*tried.death, evidence.trial.time_limit, where.substr(0, where.size() - 1));
  }
  if (tried.kernel && !tried.kernel->wrong.empty()) {
    return Finding{
        "gpu-wrong-result", Severity::error,
        cat("the smoke test got wrong values", where, " from ", tried.kernel->wrong),
        "do not trust this GPU's results; look for Xid lines in `dmesg`, undo any overclocking, and reboot"};
  }
  const auto& error = tried.context_error || !tried.kernel ? tried.context_error : tried.kernel->error;
  if (!error) {
    return std::nullopt;
  }
  if (auto refusal = diagnose_refusal(evidence, gpu, *error)) {
    return refusal;
  }
  Finding finding = diagnose_other_error(evidence, *error, where);
  // A driver that cannot compile our PTX may still run the user's machine code.
  if (!tried.context_error && !tried.kernel->loaded) {
    finding.severity = Severity::warning;
    finding.message = "the smoke kernel could not be run: " + finding.message;
  }
  return finding;
}

Finding diagnose_load(const Evidence& evidence, const std::string& path, const FileTrial& file,
                      const Gpu& gpu) {
  const LoadFailure& failure = file.first_failure.value();
  const std::string place = failure.member.empty() ? path : cat(path, '(', failure.member, ')');
  const std::string lost =
      cat(failure.kernel.empty() ? "" : cat("kernel ", demangle(failure.kernel), " in "), place,
          file.failures > 1 ? cat(", and ", file.failures - 1, " more of its fat binaries,") : "",
          " would not run on ", gpu);
  Finding finding = explain_load_failure(evidence, lost, failure, gpu);
  if (finding.code == "smoke-failed" && failure.error.code == driver_api::CUDA_ERROR_NO_BINARY_FOR_GPU &&
      file.kernels > 0) {
    finding.code = "smoke-partial";
    finding.fix +=
        "; its other kernels load, so if the program picks among them as it runs, ignore this code";
  }
  return finding;
}

}  // namespace safe_nvcc
