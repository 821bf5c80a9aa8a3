#pragma once

#include <functional>
#include <memory>
#include <utility>

namespace safe_nvcc {

/// A value that is worked out on first use, so that a compile pays only for the facts it needs.
template <class T>
class Lazy {
 public:
  /// Holds `T{}`.
  Lazy() : Lazy([] { return T{}; }) {}
  explicit Lazy(std::function<T()> make) : make_(std::move(make)) {}

  static Lazy of(T value) {
    return Lazy([value = std::move(value)] { return value; });
  }

  const T& operator*() const {
    if (!value_) {
      value_ = std::make_shared<const T>(make_());
    }
    return *value_;
  }
  const T* operator->() const { return &**this; }

 private:
  std::function<T()> make_;
  mutable std::shared_ptr<const T> value_;
};

}  // namespace safe_nvcc
