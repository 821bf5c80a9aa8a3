#pragma once

#include <memory>

#include "safe_nvcc/app/session.hpp"

namespace safe_nvcc {

class LaunchGuard;

/// What `guard` and `smoke` do around a build. The wrapper makes one only if either is on.
class BuildSteps {
 public:
  explicit BuildSteps(const Session& session) : session_(session) {}

  /// The invocation to give nvcc. Called again if the first attempt is undone.
  Invocation before(const Command& command);

  /// After nvcc succeeded. An error among the findings fails the build.
  Findings after(const Command& command);

 private:
  const Session& session_;
  std::shared_ptr<const LaunchGuard> guard_;  ///< Owns a file that the link reads.
  Findings skipped_;
};

}  // namespace safe_nvcc
