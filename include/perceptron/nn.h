#pragma once

// The layers and solvers: all of the target perceptron::nn.

#include "perceptron/backprop.h"
#include "perceptron/baselines.h"
#include "perceptron/binary_network.h"
#include "perceptron/callbacks.h"
#include "perceptron/conv_perceptron.h"
#include "perceptron/epochs.h"
#include "perceptron/kernel_perceptron.h"
#include "perceptron/multilayer.h"
#include "perceptron/perceptron_layer.h"
#include "perceptron/sign.h"
#include "perceptron/solvers.h"
#include "perceptron/standardize.h"
#include "perceptron/version.h"
