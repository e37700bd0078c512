#pragma once

#include "solvers/problem.h"

// The two methods behind solve_hinge. Each improves `best` until it is within the tolerance.
namespace perceptron::solvers {

void descend_coordinates(Problem& problem, int64_t most_visits, Certified& best);
void augment_lagrangian(Problem& problem, Certified& best);

/// These take the weights, or the dual point, if that tightens its side of the duality gap.
void offer_weights(const Problem& problem, Vector weights, const Vector& margins, Certified& best);
void offer_dual(Problem& problem, Vector alpha, Certified& best);

/// The work of a factor with as many active rows as there usually are near the optimum.
double usual_factor_work(const Problem& problem);

}  // namespace perceptron::solvers
