#include "safe_nvcc/source/scan.hpp"

#include "safe_nvcc/source/reader.hpp"

namespace safe_nvcc::source {

std::optional<Facts> scan(const Pass& pass, Files& files) {
  try {
    const File* main = files.open(pass.path);
    if (main == nullptr) {
      return std::nullopt;
    }
    Symbols symbols;
    for (const std::string_view name : pass.watched) {
      symbols[name].watched = true;
    }
    Preprocessor preprocessor(*main, pass.arch, files, symbols);
    Reader reader(symbols, files.setup().relocatable, pass.wants_assembly);
    return facts_of(reader.read(preprocessor), preprocessor);
  } catch (const Unscannable&) {
    return std::nullopt;
  }
}

}  // namespace safe_nvcc::source
