#include "safe_nvcc/binary/limits.hpp"

#include "safe_nvcc/support/text.hpp"

namespace safe_nvcc {

void Allowance::count_member(const Bytes& place, std::uint64_t offset) {
  if (++members_ > limits_.members) {
    place.reject(offset, cat("more members than the limit of ", limits_.members));
  }
}

void Allowance::count_image(const Bytes& place, std::uint64_t offset) {
  if (++images_ > limits_.images) {
    place.reject(offset, cat("more images than the limit of ", limits_.images));
  }
}

void Allowance::count_unpacked(const Bytes& place, std::uint64_t offset, std::uint64_t size,
                               std::uint64_t most) {
  if (size > most) {
    place.reject(offset,
                 cat("this unpacks to ", size, " bytes, over the limit of ", most / mebibyte, " MiB"));
  }
  if (size > unpackable_ - unpacked_) {
    place.reject(offset,
                 cat("the file unpacks to more than its limit of ", unpackable_ / mebibyte, " MiB (",
                     limits_.unpacked_bytes / mebibyte, " MiB and ", limits_.expansion, " times its size)"));
  }
  unpacked_ += size;
}

}  // namespace safe_nvcc
