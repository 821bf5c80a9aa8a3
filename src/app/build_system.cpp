#include "build_system.hpp"

#include "safe_nvcc/checks/auto_archs.hpp"
#include "safe_nvcc/checks/build_probe.hpp"
#include "safe_nvcc/os/ancestors.hpp"
#include "safe_nvcc/os/console.hpp"

namespace safe_nvcc {

Findings note_change_of_auto(const Session& session) {
  const auto images = map_each(auto_gencodes(session.rules(), session.machine()),
                               [](Gencode each) { return nvcc_name(each.image); });
  const std::string now = join(images, ", ");
  const std::string folder = std::filesystem::current_path().native() + '\n';
  const auto before = session.cache().find("auto", folder);
  if (before != now) {
    session.cache().store("auto", folder, {now});
  }
  if (!before || before == now) {
    return {};
  }
  return {{"auto-changed", Severity::note,
           cat("'auto' meant ", *before, " in the last build in this folder, and now means ", now),
           "rebuild everything, since objects from before lack the new code; set 'target' to keep 'auto' "
           "steady"}};
}

void offer_shim_headers(const Session& session, const Job& job) {
  const Settings& settings = session.settings();
  if (settings.shim && settings.compat && identifies_compiler(job, session.rules())) {
    os::print(os::Stream::error, cat("#$ INCLUDES=\"-I", (*settings.shim / "include").native(), "\"\n"));
  }
}

Strings words_of_callers() {
  const auto parent = os::Ancestor::parent();
  const auto grandparent = parent ? parent->next() : std::nullopt;
  Strings words = parent ? parent->starting_words() : Strings{};
  extend(words, grandparent ? grandparent->starting_words() : Strings{});
  return words;
}

}  // namespace safe_nvcc
