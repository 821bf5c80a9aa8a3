#include "safe_nvcc/app/wrapper.hpp"

#include "build_system.hpp"
#include "compiler_caches.hpp"
#include "nvcc_run.hpp"
#include "safe_nvcc/app/build_steps.hpp"
#include "safe_nvcc/app/subcommand.hpp"
#include "safe_nvcc/checks/build_probe.hpp"
#include "safe_nvcc/checks/failure.hpp"
#include "safe_nvcc/cmdline/arch_flags.hpp"
#include "safe_nvcc/os/console.hpp"
#include "safe_nvcc/support/error.hpp"

namespace safe_nvcc {
namespace {

/// Linux allows 2 MB of arguments and environment by default.
constexpr std::size_t longest_repaired_command = 1U << 20U;

Finding internal_error(const std::exception& error, std::string_view consequence) {
  return {"internal-error", Severity::warning,
          cat("a fault in safe-nvcc (", error.what(), "); ", consequence),
          "please report it with this command; --safe-mode=off turns all checks off"};
}

/// One wrapped command, from its plan to its exit status.
class WrappedBuild {
 public:
  WrappedBuild(const Session& session, Command asked)
      : session_(session),
        asked_(std::move(asked)),
        context_(session.context_for(asked_)),
        cache_in_front_(CacheInFront::find(asked_.job)),
        plan_(plan(true)) {
    const Job& job = asked_.job;
    const bool builds = job.phase > Phase::preprocess && !job.dry_run && !is_probe_;
    if (plan_.used_auto && builds) {
      extend(remarks_, note_change_of_auto(session));
    }
    if (cache_in_front_ && builds) {
      extend(remarks_, cache_in_front_->findings(session));
    }
    if ((session.settings().smoke || session.settings().guard) && !is_probe_) {
      steps_.emplace(session);
    }
    extend(remarks_, session.take_findings());
    remarks_ = session.without_ignored(std::move(remarks_));
    const bool strict = session.settings().policy.mode == Mode::strict && !is_probe_;
    plan_.refuses = plan_.refuses || (strict && any_at_least(remarks_, Severity::warning));
  }

  int run() {
    if (asked_.job.phase == Phase::query || !asked_.job.has_inputs()) {
      os::become(session_.nvcc_program(plan_.command.invocation));
    }
    say(remarks_);
    offer_shim_headers(session_, asked_.job);
    if (plan_.refuses) {
      say(plan_.findings);
      return exit_findings;
    }
    if (plan_.has_additions) {
      if (const auto status = try_additions()) {
        return *status;
      }
    }
    say(findings_before());
    if (asked_.job.runs && !steps_ && !any_at_least(plan_.findings, Severity::error)) {
      say(withdrawn_);
      has_started_ = true;
      os::become(program_for(plan_.command));  // The user's program gets the terminal to itself.
    }
    return conclude(start(plan_.command, false));
  }

  /// Whether nvcc has run, so that running the original command would do its work twice.
  [[nodiscard]] bool has_started() const { return has_started_; }

 private:
  Plan plan(bool additions) {
    Policy policy = session_.settings().policy;
    policy.additions = additions;
    std::optional<Plan> probe = plan_build_probe(asked_, context_, policy, Lazy<Strings>(words_of_callers));
    is_probe_ = probe.has_value();
    return probe ? *std::move(probe) : make_plan(asked_, context_, policy);
  }

  /// Runs the command with its additions. Returns nothing if it has to be run without them.
  std::optional<int> try_additions() {
    const bool reads_input =
        holds(asked_.job.cuda_sources, "-") || holds(asked_.job.cuda_sources, "/dev/stdin");
    if (reads_input) {
      os::Spool::keep_input();
    }
    // Under -run a failure may be the program's, which must not be run twice. So it is built apart first.
    const bool rehearse = asked_.job.runs && !asked_.job.dry_run;
    const NvccRun attempt = start(rehearse ? rehearsal() : plan_.command, true);
    if (reads_input) {
      os::Spool::rewind_input();
    }
    if (attempt.was_rejected()) {
      withdraw_additions();
    } else if (!rehearse || !attempt.ending().succeeded()) {
      say(findings_before());
      attempt.release();
      return conclude(attempt);
    }
    return std::nullopt;
  }

  Command rehearsal() {
    Edit edit{.append = {"-o", scratch() / "a.out"}};
    for (const std::size_t position : plan_.command.find_all("run")) {
      edit.replace[position] = {};
    }
    return reparse(apply_edit(plan_.command, edit));
  }

  void withdraw_additions() {
    const Findings with_additions = std::move(plan_.findings);
    plan_ = plan(false);
    std::erase_if(plan_.findings, [&](Finding finding) {
      if (holds(with_additions, finding)) {
        return false;
      }
      finding.message += "; the build failed with that code added, so this is the original command";
      withdrawn_.push_back(std::move(finding));
      return true;
    });
  }

  /// Errors are predictions, and a build system reads its probes' output: both wait for nvcc to fail.
  [[nodiscard]] bool waits_for_failure(const Finding& finding) const {
    return is_probe_ || finding.severity == Severity::error;
  }

  [[nodiscard]] Findings findings_before() const {
    Findings findings = plan_.findings;
    std::erase_if(findings, [&](const Finding& finding) { return waits_for_failure(finding); });
    return findings;
  }

  int conclude(const NvccRun& run) {
    Findings findings;
    try {
      say(run.ending().succeeded() ? withdrawn_ : Findings{});
      if (run.was_rejected()) {
        findings = plan_.findings;
        std::erase_if(findings, [&](const Finding& finding) { return !waits_for_failure(finding); });
        extend(findings, explain_failure(run.excerpt(), asked_, plan_.command, context_));
      } else if (run.ending().succeeded() && cache_in_front_ && asked_.job.phase == Phase::preprocess) {
        cache_in_front_->stamp(plan_.command, session_);
      } else if (run.ending().succeeded() && steps_) {
        findings = steps_->after(plan_.command);
      }
    } catch (const std::exception& error) {
      findings.push_back(internal_error(error, "nvcc's result stands"));
    }
    findings = session_.without_ignored(std::move(findings));
    if (is_probe_) {
      // A probe may be meant to fail, so it stays out of the log.
      for (const Finding& finding : findings) {
        os::print(os::Stream::error, render_finding(finding, Format::text));
      }
    } else {
      session_.report(findings, subject());
    }
    scratch_.reset();
    return run.ending().succeeded() && any_at_least(findings, Severity::error) ? exit_findings
                                                                               : os::end_like(run.ending());
  }

  NvccRun start(const Command& command, bool hold) {
    const os::Program program = program_for(command);
    has_started_ = true;
    return {program, hold};
  }

  os::Program program_for(const Command& planned) {
    const auto launcher = find_launcher(session_);
    Invocation invocation = steps_ ? steps_->before(planned) : planned.invocation;
    if (launcher) {
      invocation = visible_to_cache(reparse(invocation), session_.machine().toolkit);
    }
    std::size_t size = 0;
    for (const std::string& word : invocation.arguments) {
      size += word.size() + 1 + sizeof(char*);
    }
    if (size > longest_repaired_command && invocation != asked_.invocation) {
      invocation = through_options_files(reparse(invocation), [&](const std::string& text) {
        const os::Path file = scratch() / digest(text);
        if (!os::replace_file(file, text)) {
          throw std::runtime_error(cat("cannot write ", file.native()));
        }
        return file.native();
      });
    }
    return through_launcher(session_.nvcc_program(invocation), launcher);
  }

  [[nodiscard]] Command reparse(Invocation invocation) const {
    return parse_command(std::move(invocation), session_.machine().toolkit, context_.read_file);
  }

  const os::Path& scratch() { return (scratch_ ? *scratch_ : scratch_.emplace()).path(); }

  [[nodiscard]] std::string subject() const {
    const Job& job = asked_.job;
    return job.cuda_sources.empty() ? job.output.value_or(job.other_inputs.front())
                                    : job.cuda_sources.front();
  }

  void say(const Findings& findings) const {
    if (!findings.empty() && !is_probe_) {
      session_.report(findings, subject());
    }
  }

  const Session& session_;
  const Command asked_;
  const Context context_;
  const std::optional<CacheInFront> cache_in_front_;
  bool is_probe_ = false;
  Plan plan_;
  Findings remarks_;
  Findings withdrawn_;  ///< Worth saying only if the original command then builds.
  std::optional<BuildSteps> steps_;
  std::optional<os::TemporaryFolder> scratch_;
  bool has_started_ = false;
};

}  // namespace

int run_wrapper(const Session& session, const Strings& arguments) {
  std::optional<WrappedBuild> build;
  try {
    // A compiler that tells no CUDA version is nothing that the rules could speak of.
    if (session.settings().policy.mode != Mode::off && session.installed_nvcc().installation) {
      // A query needs no GPU, so a driver that hangs cannot hold up `--version`.
      Command asked = session.parse(arguments);
      const auto is_auto = [](const Item& item) { return means_auto(item.value); };
      if (asked.job.phase == Phase::query && !any_is(asked.items, is_auto)) {
        os::become(session.nvcc_program(asked.invocation));
      }
      return build.emplace(session, std::move(asked)).run();
    }
  } catch (const UsageError&) {
    throw;
  } catch (const std::exception& error) {
    const bool too_late = build && build->has_started();
    session.report(
        {internal_error(error, too_late ? "nvcc could not be run" : "running the original command")});
    if (too_late) {
      return exit_findings;
    }
  }
  os::become(through_launcher(session.nvcc_program(invocation_of(arguments)), find_launcher(session)));
}

}  // namespace safe_nvcc
