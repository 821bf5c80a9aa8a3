#include "safe_nvcc/app/build_steps.hpp"

#include "safe_nvcc/app/smoke_report.hpp"
#include "safe_nvcc/cmdline/arch_flags.hpp"
#include "safe_nvcc/os/system.hpp"
#include "safe_nvcc/rules/embedded.hpp"
#include "safe_nvcc/smoke/guard.hpp"
#include "safe_nvcc/smoke/outputs.hpp"
#include "safe_nvcc/support/lists.hpp"

namespace safe_nvcc {
namespace {

/// The words that nvcc passes on to the host compiler and the linker.
Strings words_for_host_tools(const Command& command) {
  Strings words;
  for (const Item& item : command.items) {
    if (item.kind == Item::Kind::unknown_option || item.name == "compiler-options" ||
        item.name == "linker-options") {
      for (const std::string_view word : split(item.value, ", \t\"")) {
        words.emplace_back(word);
      }
    }
  }
  return words;
}

/// A partial link makes an object, which will be linked again.
bool makes_final_link(const Command& command) {
  const Strings words = words_for_host_tools(command);
  return command.job.phase == Phase::link && !command.has("relocatable-link") && !holds(words, "-r") &&
         !holds(words, "--relocatable");
}

std::shared_ptr<const LaunchGuard> guard_for(const Session& session, const Command& command) {
  return std::make_shared<const LaunchGuard>(session.context_for(command).host->program,
                                             words_for_host_tools(command), session.cache());
}

Finding guard_skipped(const os::Path& output, const std::exception& reason) {
  return {"guard-skipped", Severity::warning,
          cat(output.string(), " was built without the guard: ", reason.what())};
}

Findings guard_outputs(const Session& session, const Command& command) {
  const Phase phase = command.job.phase;
  const bool archive = phase == Phase::library || (phase == Phase::device_link && command.has("lib"));
  if (!archive && phase != Phase::compile && (phase != Phase::link || makes_final_link(command))) {
    return {};
  }
  Findings findings;
  for (const os::Path& output : outputs_of(command)) {
    try {
      if (const auto file = os::regular_file(output)) {
        const auto guard = guard_for(session, command);
        archive ? guard->add_to_archive(*file) : guard->add_to_object(*file);
      }
    } catch (const std::runtime_error& reason) {
      findings.push_back(guard_skipped(output, reason));
    }
  }
  return findings;
}

/// A link's own arch flags say nothing of the objects that it was given, so there the output tells.
std::vector<Gencode> archs_of_build(const Session& session, const Command& command,
                                    const std::vector<SmokedFile>& files) {
  const Toolkit& toolkit = session.machine().toolkit;
  std::vector<Gencode> gencodes;
  if (!command.job.cuda_sources.empty() && !command.job.lto) {
    gencodes = gencodes_of(command, session.machine()).value_or(gencodes);
  } else {
    for (const SmokedFile& file : files) {
      extend(gencodes, map_each(file.images, [](Image image) { return Gencode{image.arch, image}; }));
    }
  }
  std::erase_if(gencodes, [&](const Gencode& each) {
    return each.image.kind == ImageKind::lto || !holds(toolkit.virtual_archs, each.from);
  });
  return sorted_set(std::move(gencodes));
}

/// Nothing if it does not compile; the portable one then runs.
std::optional<SmokeKernel> smoke_kernel_of_build(const Session& session, const Command& command,
                                                 const std::vector<Gencode>& gencodes) {
  if (gencodes.empty()) {
    return std::nullopt;
  }
  const std::string_view source = embedded_file("kernels/smoke.cu").value();
  Strings arguments = gencode_words(gencodes);
  const std::string key =
      cat(os::file_identity(session.installed_nvcc().path), ' ', join(arguments, " "), ' ', digest(source));
  const std::string image = session.cache().find_or_make("smoke-kernel", key, [&] {
    const os::TemporaryFolder folder;
    const os::Path output = folder.path() / "smoke.fatbin";
    os::replace_file(folder.path() / "smoke.cu", source);
    for (const Item& item : command.items) {
      if (item.name == "compiler-bindir" || item.name == "allow-unsupported-compiler") {
        extend(arguments, item.words);
      }
    }
    extend(arguments, {"-fatbin", (folder.path() / "smoke.cu").string(), "-o", output.string()});
    os::capture(session.nvcc_program({.arguments = arguments, .ccbin = command.invocation.ccbin}),
                std::chrono::minutes(5));
    const auto built = os::read_file(output, std::size_t{16} << 20);
    return built ? Cache::Entry{*built} : Cache::Entry{"", std::chrono::minutes(1)};
  });
  if (image.empty()) {
    return std::nullopt;
  }
  return SmokeKernel{image, map_each(gencodes, [](const Gencode& each) { return each.from.capability; })};
}

/// So that the next `make` does not find it up to date. It is kept for a look.
void set_outputs_aside(SmokeReport& report) {
  Strings moved;
  for (const SmokedFile& file : report.files) {
    const std::string aside = file.path.string() + ".failed";
    if (file.failed && os::rename_file(file.path, aside)) {
      moved.push_back(aside);
    } else if (file.failed) {
      os::remove_file(file.path);
    }
  }
  if (!moved.empty()) {
    const auto error = std::find_if(report.findings.begin(), report.findings.end(),
                                    [](const Finding& each) { return each.severity == Severity::error; });
    error->message += "; moved the output to " + and_list(moved);
  }
}

Finding smoke_passed(const Trial& trial, const std::vector<SmokedFile>& files) {
  Strings gpus;
  for (const GpuTrial& gpu : trial.gpus) {
    add_once(gpus, cat(gpu.gpu, ": ", describe_smoke_kernel(gpu)));
  }
  return {"smoke-passed", Severity::note,
          cat(and_list(map_each(files, [](const SmokedFile& file) { return file.path.string(); })),
              " passed the smoke test on ", join(gpus, "; "))};
}

Findings smoke_outputs(const Session& session, const Command& command) {
  std::vector<SmokedFile> files;
  for (const os::Path& output : outputs_of(command)) {
    // Host code has nothing to try, and relocatable code is tried when it has been linked.
    if (SmokedFile file = os::regular_file(output) ? survey_file(output) : SmokedFile{}; file.loadable) {
      files.push_back(std::move(file));
    }
  }
  if (files.empty()) {
    return {};
  }
  auto kernel = session.local_gpus().gpus.empty()
                    ? std::nullopt
                    : smoke_kernel_of_build(session, command, archs_of_build(session, command, files));
  SmokeReport report = smoke_files(session, std::move(files), std::move(kernel), std::nullopt);
  if (report.result == SmokeResult::passed) {
    return {smoke_passed(report.trial, report.files)};
  }
  for (Finding& finding : report.findings) {
    if (finding.code == "smoke-skipped" && report.trial.gpus.empty()) {
      finding.fix = join(map_each(report.files, describe_untried), "; ");
    }
  }
  if (any_at_least(report.findings, Severity::error)) {
    set_outputs_aside(report);
  }
  return report.findings;
}

}  // namespace

Invocation BuildSteps::before(const Command& command) {
  skipped_.clear();
  const auto outputs = outputs_of(command);
  if (!session_.settings().guard || outputs.empty() || !makes_final_link(command)) {
    return command.invocation;
  }
  try {
    const Strings words = words_for_host_tools(command);
    // Two sets of wrappers under the same names cannot both be called.
    if (any_is(words, [](const std::string& word) { return contains(word, "-wrap"); }) &&
        any_is(guarded_functions(),
               [&](const std::string& name) { return contains(join(words, " "), name); })) {
      throw GuardSkipped("the link wraps a launch function itself; compile with -c to have both");
    }
    guard_ = guard_for(session_, command);
    const Strings options = guard_->linker_options(command.has("shared") || holds(words, "-shared"));
    return apply_edit(command, {.append = {"-Xlinker", join(options, ",")}});
  } catch (const std::runtime_error& reason) {
    skipped_.push_back(guard_skipped(outputs.front(), reason));
    return command.invocation;
  }
}

Findings BuildSteps::after(const Command& command) {
  Findings findings = skipped_;
  if (session_.settings().guard) {
    extend(findings, guard_outputs(session_, command));
  }
  if (session_.settings().smoke) {
    extend(findings, smoke_outputs(session_, command));
  }
  return findings;
}

}  // namespace safe_nvcc
