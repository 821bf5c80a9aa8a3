#include "safe_nvcc/smoke/trial.hpp"

#include "safe_nvcc/os/system.hpp"
#include "safe_nvcc/smoke/driver_calls.hpp"
#include "safe_nvcc/support/lists.hpp"

namespace safe_nvcc {
namespace {

CallError call_error_in(const ChildRecord& record) {
  return {record.text(0), record.number(1), record.text(2)};
}

void read_gpu_record(const ChildRecord& record, GpuTrial& gpu) {
  if (record.is("context-error")) {
    gpu.context_error = call_error_in(record);
  } else if (record.is("file")) {
    gpu.files.push_back({static_cast<std::size_t>(record.number(0)),
                         static_cast<std::size_t>(record.number(1)), record.number(2) != 0});
  } else if (record.is("load-failure")) {
    const std::string images = record.text(5);
    const auto names = split(images, " ");
    gpu.files.back().first_failure = {call_error_in(record), record.text(3), record.text(4),
                                      Strings(names.begin(), names.end()), PtxVersion::parse(record.text(6))};
  } else if (record.is("kernel")) {
    gpu.kernel = {record.number(0) != 0, record.number(1) != 0, record.number(2), std::nullopt,
                  record.text(3)};
  } else if (record.is("kernel-error")) {
    gpu.kernel.value().error = call_error_in(record);
  } else if (record.is("bad-file")) {
    throw BadBinary(record.text(0));
  }
}

void read_start_record(const ChildRecord& record, Trial& trial) {
  if (record.is("library")) {
    trial.library = record.text(0);
  } else if (record.is("cuda")) {
    trial.cuda = CudaVersion::parse(record.text(0));
  } else if (record.is("start-error")) {
    trial.start_error = call_error_in(record);
  } else if (record.is("gpu")) {
    trial.gpus.push_back({{{record.number(0)}, record.text(1)}, record.text(2), record.number(3)});
  }
}

struct ChildRun {
  Trial trial;
  std::optional<std::size_t> died_on;  ///< The GPU.
};

template <class Work>
ChildRun run_trial_child(Work work, std::chrono::seconds time_limit) {
  const os::Captured captured = os::run_isolated(work, time_limit);
  Trial trial;
  trial.time_limit = time_limit;
  std::optional<std::size_t> current;
  std::string call;
  for (const ChildRecord& record : ChildRecord::read_all(captured.output)) {
    if (record.is("call")) {
      call = record.text(0);
    } else if (record.is("trying")) {
      current = record.number(0);
    } else if (current) {
      read_gpu_record(record, trial.gpus.at(*current));
    } else {
      read_start_record(record, trial);
    }
  }
  if (captured.ending.succeeded()) {
    return {trial, std::nullopt};
  }
  (current ? trial.gpus.at(*current).death : trial.death) = Death{call, captured.ending};
  return {trial, current};
}

/// `prepare` runs first in each child.
template <class Prepare>
Trial try_every_gpu(const Rules& rules, const TrialPlan& plan, Prepare prepare) {
  const auto run_from = [&](std::size_t first) {
    return run_trial_child(
        [&](const os::Send& send) {
          prepare();
          try_gpus(rules, plan, first, send);
        },
        plan.time_limit);
  };
  ChildRun run = run_from(0);
  Trial trial = run.trial;
  for (std::size_t first = 0; run.died_on;) {
    // A GPU whose time ran out gets a child to itself, if others had used some of that time.
    const bool again = *run.died_on > first && run.trial.gpus[*run.died_on].death->ending.timed_out;
    first = *run.died_on + (again ? 0 : 1);
    if (first == trial.gpus.size()) {
      break;
    }
    run = run_from(first);
    if (run.trial.death || run.trial.start_error || run.trial.gpus.size() != trial.gpus.size()) {
      return run.trial;
    }
    std::copy(run.trial.gpus.begin() + static_cast<std::ptrdiff_t>(first), run.trial.gpus.end(),
              trial.gpus.begin() + static_cast<std::ptrdiff_t>(first));
  }
  return trial;
}

bool kernel_was_forbidden(const GpuTrial& gpu) {
  return gpu.kernel && gpu.kernel->error &&
         gpu.kernel->error->code == driver_api::CUDA_ERROR_JIT_COMPILATION_DISABLED;
}

}  // namespace

Trial run_trial(const Rules& rules, const TrialPlan& plan) {
  Trial trial = try_every_gpu(rules, plan, [] {});
  // The user's code must cope with CUDA_DISABLE_PTX_JIT. Our own PTX need not.
  if (any_is(trial.gpus, kernel_was_forbidden)) {
    const Trial kernels = try_every_gpu(rules, {.time_limit = plan.time_limit},
                                        [] { os::set_variable("CUDA_DISABLE_PTX_JIT", "0"); });
    for (std::size_t i = 0; i < std::min(trial.gpus.size(), kernels.gpus.size()); ++i) {
      if (kernel_was_forbidden(trial.gpus[i]) && kernels.gpus[i].kernel) {
        trial.gpus[i].kernel = kernels.gpus[i].kernel;
      }
    }
  }
  return trial;
}

}  // namespace safe_nvcc
