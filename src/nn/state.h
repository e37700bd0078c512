#pragma once

#include <map>

#include "perceptron/classifier.h"
#include "perceptron/layer.h"

// A module's parameters and buffers as a whole.
namespace perceptron::detail {

/// Under the keys of a Python `state_dict`.
using State = std::map<std::string, at::Tensor>;

/// A tensor whose own name starts with this is in a checkpoint, but is empty in a model file.
constexpr std::string_view kTrainingOnly = "training_";

/// The state as a model file holds it.
State without_training_tensors(State state);

/// Whether the module takes a saved tensor of this name in any shape, or with any number of rows.
bool may_grow(std::string_view name);

State state_of(const torch::nn::Module& module);

/// Throws unless the model is a Module too.
torch::nn::Module& module_of(Classifier& model);

/// Gives `tensor` these values, of any shape. It keeps its dtype, its device and its identity.
void assign(const at::Tensor& tensor, const at::Tensor& values);

/// Runs `change`. If that throws, the module's tensors get their old values back.
void all_or_nothing(torch::nn::Module& module, const std::function<void()>& change);

/// Throws unless `given` has the shape of `own`. One that is empty, or that may grow, takes any
/// number of rows. A rule's state and a tensor for training only take any shape.
void check_shape(const std::string& name, const at::Tensor& own, const at::Tensor& given);

/// Assigns a file's tensors to `state`, or throws and changes nothing.
void load_state(const State& state, State saved);

/// Brings the tensors that an earlier version saved up to date, for a module with this `state`.
void migrate(State& saved, const State& state);

}  // namespace perceptron::detail
