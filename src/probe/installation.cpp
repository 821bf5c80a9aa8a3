#include "installation.hpp"

#include "safe_nvcc/os/process.hpp"
#include "safe_nvcc/probe/nvcc_answers.hpp"
#include "safe_nvcc/probe/toolkit_layout.hpp"
#include "safe_nvcc/probe/toolkits.hpp"

namespace safe_nvcc {
namespace {

os::Captured query_nvcc(const os::Path& nvcc, const std::string& option) {
  const os::Program program{
      nvcc,
      {option},
      {{probing_variable, "1"}, {"NVCC_PREPEND_FLAGS", {}}, {"NVCC_APPEND_FLAGS", {}}, {"NVCC_CCBIN", {}}}};
  return os::capture(program, std::chrono::seconds(20));
}

/// Lines: the version, the archs, then "name short takes" for each option.
Cache::Entry describe_nvcc(const os::Path& nvcc, const os::Captured& banner) {
  if (contains(banner.output, wrapper_answer)) {
    return {wrapper_answer};
  }
  const auto version = release_in(banner.output);
  if (!version) {
    return {"", banner.ending.succeeded() ? std::nullopt : std::optional(std::chrono::seconds(0))};
  }
  const os::Captured help = query_nvcc(nvcc, "--help");
  std::vector<Arch> archs = archs_in_help(help.output);
  if (archs.empty()) {
    const os::Captured list = query_nvcc(nvcc, "--list-gpu-code");
    archs = archs_in_list(list.ending.succeeded() ? list.output : "");
  }
  std::string text = cat(*version, '\n', join(archs, " "));
  for (const OptionSpec& option : options_in_help(help.output)) {
    text += cat('\n', option.name, ' ', option.short_name, option.takes == Takes::value ? " value" : " flag");
  }
  const bool cut_short = help.ending.timed_out || help.ending.signal != 0;
  return {text, cut_short ? std::optional(std::chrono::seconds(0)) : std::nullopt};
}

std::optional<Installation> installation_from(const os::Path& nvcc, std::string_view text) {
  const auto lines = split_exactly(text, '\n');
  const auto version = CudaVersion::parse(lines[0]);
  if (!version || lines.size() < 2) {
    return std::nullopt;
  }
  Installation installation{nvcc, *version, {}, {}};
  for (const std::string_view name : split(lines[1], " ")) {
    installation.archs.push_back(Arch::parse(name).value());
  }
  for (std::size_t i = 2; i < lines.size(); ++i) {
    const auto parts = split_exactly(lines[i], ' ');
    installation.options.push_back({std::string(parts[0]), std::string(parts.at(1)),
                                    parts.back() == "value" ? Takes::value : Takes::nothing});
  }
  return installation;
}

}  // namespace

NvccAnswer ask_nvcc(const os::Path& nvcc, const Cache& cache) {
  std::string key = cat(nvcc.native(), '\n', os::file_identity(nvcc), '\n');
  std::optional<os::Captured> banner;
  if (os::is_script(nvcc)) {
    // A script that does more than start one fixed nvcc may start another tomorrow, so it is asked each time.
    const ToolkitLayout layout = find_layout(nvcc);
    banner = layout.nvcc_is_script ? std::optional(query_nvcc(nvcc, "--version")) : std::nullopt;
    key += banner ? banner->output : os::file_identity(layout.nvcc);
  }
  const std::string text = cache.find_or_make(
      "nvcc", key, [&] { return describe_nvcc(nvcc, banner ? *banner : query_nvcc(nvcc, "--version")); });
  return {text == wrapper_answer, installation_from(nvcc, text)};
}

}  // namespace safe_nvcc
