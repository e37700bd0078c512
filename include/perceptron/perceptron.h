#pragma once

// The whole library: the target perceptron::perceptron.

#include "perceptron/comparison.h"
#include "perceptron/error.h"
#include "perceptron/generators.h"
#include "perceptron/metrics.h"
#include "perceptron/nn.h"
#include "perceptron/pipeline.h"
#include "perceptron/plots.h"
#include "perceptron/report.h"
#include "perceptron/split.h"
#include "perceptron/write_file.h"
