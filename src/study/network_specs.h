#pragma once

#include "perceptron/catalogue.h"

namespace perceptron::study {

ModelSpec backprop_spec();

}  // namespace perceptron::study
