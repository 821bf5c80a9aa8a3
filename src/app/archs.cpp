#include "safe_nvcc/app/subcommand.hpp"
#include "safe_nvcc/checks/auto_archs.hpp"
#include "safe_nvcc/cmdline/arch_flags.hpp"
#include "safe_nvcc/os/console.hpp"

namespace safe_nvcc {
namespace {

/// A value for CMAKE_CUDA_ARCHITECTURES or TORCH_CUDA_ARCH_LIST. The latter has no way to ask for PTX alone.
std::string arch_list(const std::vector<Gencode>& gencodes, bool for_torch) {
  const auto images = map_each(gencodes, [](const Gencode& gencode) { return gencode.image; });
  const auto entry = [&](Arch arch) {
    const bool has_ptx = holds(images, Image{ImageKind::ptx, arch});
    const bool has_sass = holds(images, Image{ImageKind::sass, arch});
    return for_torch ? cat(arch.capability, has_ptx ? "+PTX" : "")
                     : cat(arch, !has_ptx   ? "-real"
                                 : has_sass ? ""
                                            : "-virtual");
  };
  return join(map_each(sorted_set(map_each(images, [](Image image) { return image.arch; })), entry), ";");
}

int run_archs(const Request& request, const Session& session) {
  const Machine& machine = session.machine();
  const Context context{session.rules(), machine,
                        [](const std::string&, std::size_t) { return std::nullopt; }};
  const Policy policy{.ignored = session.settings().policy.ignored};
  const Plan plan =
      make_plan(parse_command({{"-arch=auto"}}, machine.toolkit, context.read_file), context, policy);
  session.report(session.take_findings());
  session.report(plan.findings);

  const std::vector<Gencode> gencodes = auto_gencodes(session.rules(), machine);
  if (gencodes.empty()) {
    return exit_findings;
  }
  const std::string format = request.has("format") ? request.options.at("format") : "nvcc";
  os::print(os::Stream::output,
            (format == "nvcc" ? join(gencode_words(gencodes), " ") : arch_list(gencodes, format == "torch")) +
                '\n');
  return leaves_a_target_unserved(plan, context) ? exit_findings : exit_ok;
}

}  // namespace

Subcommand archs_subcommand() {
  return {"archs",
          "print what 'auto' means here",
          {{"format",
            "flags for nvcc, or a value for CMAKE_CUDA_ARCHITECTURES or TORCH_CUDA_ARCH_LIST",
            "FORMAT",
            {"nvcc", "cmake", "torch"}}},
          {},
          run_archs};
}

}  // namespace safe_nvcc
