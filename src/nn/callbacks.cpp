#include "perceptron/callbacks.h"

#include <algorithm>

#include "core/labels.h"
#include "perceptron/classifier.h"

namespace perceptron {

Callback record_error(at::Tensor x, at::Tensor y, std::string name) {
  return [x = std::move(x), y = std::move(y), name = std::move(name)](Epoch& epoch) {
    const at::Tensor scores = epoch.model.checked_scores(x).cpu();
    const at::Tensor signs = detail::to_signs(y, scores.sizes().slice(0, scores.dim() - 1),
                                              scores.size(-1), "record_error");
    const at::Tensor wrong = classes_from_scores(scores).flatten().ne(classes_from_scores(signs));
    epoch.history.curves[name].push_back(wrong.mean(at::kDouble).item<double>());
  };
}

Callback stop_early(int64_t patience, std::string name) {
  TORCH_CHECK_VALUE(patience > 0, "stop_early: patience must be positive, but got ", patience, ".");
  return [patience, name = std::move(name)](Epoch& epoch) {
    const std::vector<double>& curve = epoch.history.curves[name];
    TORCH_CHECK_VALUE(!curve.empty(), "stop_early: no earlier callback records '", name,
                      "'. Put record_error before it.");
    if (curve.end() - std::ranges::min_element(curve) > patience) epoch.stop = true;
  };
}

}  // namespace perceptron
