#include "arch_edits.hpp"

namespace safe_nvcc {

Diagnoses check_native(const Command& command, const Context& context) {
  if (command.last_value("gpu-architecture") != "native" || !command.job.compiles_cuda() ||
      !context.machine.local_gpus->empty()) {
    return {};
  }
  return {{Finding{"native-without-gpu", Severity::warning,
                   cat("-arch=native finds no GPU here, so nvcc builds for ",
                       sm_name(context.machine.toolkit.default_arch), " whatever the program will run on"),
                   "use -arch=auto, with 'target' set to the GPUs that will run the program"}}};
}

}  // namespace safe_nvcc
