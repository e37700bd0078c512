#include <fmt/format.h>

#include "report/drawing.h"

namespace perceptron {

const report::FigureKind& report::kind_of(FigureName name) {
  static constexpr std::array<FigureKind, names_of(FigureName()).size()> kKinds{{
      {sizes_figure, "Learning curves", "`sizes`",
       "Each point is a model's mean over the repeats with that many training rows, and the band "
       "is its 95% interval. A curve that still improves at the right would gain from more rows."},
      {sweep_figure, "The sweep", "`sweep`",
       "Each point is a model's mean over the repeats with that value, and the band is its 95% "
       "interval. Every value has the same rows and seeds."},
      {first_split_figure, "The models on one split", "a model that exists", nullptr},
      {curves_figure, "The networks by epoch", "a network among the models",
       "Each line is a mean over the repeats. Where a network has several hidden layers, a wider "
       "line is a layer nearer to the output."},
      {roc_figure, "ROC curves", "two classes",
       "Each curve shows what a model would do at every threshold, and a dot marks the threshold "
       "that it uses. The top left corner is perfect, and the diagonal is guessing. AUC is the "
       "area "
       "under the curve."},
      {precision_recall_figure, "Precision and recall", "two classes",
       "Recall is the fraction of the positive rows that are found. Precision is the fraction of "
       "the "
       "rows called positive that are so. The top right corner is perfect. For a rare class, this "
       "says more than the ROC curve."},
      {repeats_figure, "How much the result varies", "two `repeats` or more",
       "A wide box means that one split or seed could have misled you. The models meet the same "
       "rows, so a difference can be significant although their boxes overlap."},
      {mistakes_figure, "Mistakes during training", "a model that learns from mistakes",
       "The perceptron updates its weights only on a mistake. It has converged when a whole epoch "
       "has none. If the curve levels off above zero, it never will."},
      {fan_figure, "Where the perceptron ends", "two features and two classes",
       "Each thin line is the perceptron after training on the same rows in another order. It "
       "keeps "
       "the first line that makes no mistake, or else its last, so the order decides."},
  }};
  return kKinds.at(static_cast<size_t>(name));
}

Figure comparison_figure(const Comparison& comparison, std::vector<FigureName> names) {
  if (names.empty()) {
    names = {!comparison.by_size.empty()    ? FigureName::kSizes
             : !comparison.by_value.empty() ? FigureName::kSweep
                                            : FigureName::kBoundaries};
    const auto has_curves = [](const ModelStudy& model) { return !model.curves.empty(); };
    if (names[0] == FigureName::kBoundaries && std::ranges::any_of(comparison.models, has_curves))
      names.push_back(FigureName::kNetworks);
  }
  Figure all;
  for (const FigureName name : names) {
    const Figure one = report::kind_of(name).draw(comparison);
    if (one.panels.empty())
      throw Error(
          fmt::format("the figure '{}' needs {}.", name_of(name), report::kind_of(name).needs));
    if (names.size() == 1) return one;
    all.panel_height =
        all.panels.empty() ? one.panel_height : std::max(all.panel_height, one.panel_height);
    all.panels.insert(all.panels.end(), one.panels.begin(), one.panels.end());
  }
  all.columns = all.panels.size() > 4 ? 3 : 2;
  return all;
}

}  // namespace perceptron
