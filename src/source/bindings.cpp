#include "safe_nvcc/source/bindings.hpp"

namespace safe_nvcc::source {

void Bindings::bind_outside_functions(Symbol& symbol, Binding binding) {
  symbol.declared = true;
  Binding* const earlier = symbol.binding;
  if (earlier == nullptr) {
    symbol.binding = &outer_.emplace_back(binding);
    return;
  }
  if (earlier->type != binding.type || earlier->kind != binding.kind || earlier->indirect != binding.indirect) {
    earlier->type = nullptr;
    earlier->value = {};
  }
  if (earlier->value != binding.value) {
    earlier->value = {};
  }
  if (earlier->kind != binding.kind) {
    earlier->kind = Binding::Kind::template_parameter;  // The kind of which least is assumed.
  }
  earlier->shared &= binding.shared;
}

void Bindings::bind_local(Symbol& symbol, Binding binding) {
  binding.symbol = &symbol;
  binding.hidden = symbol.binding;
  symbol.binding = &locals_.emplace_back(binding);
}

void Bindings::drop_locals_after(std::size_t mark) {
  while (locals_.size() > mark) {
    locals_.back().symbol->binding = locals_.back().hidden;
    locals_.pop_back();
  }
}

}  // namespace safe_nvcc::source
