#include "cli/terminal.h"

#include <fmt/format.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <indicators/progress_bar.hpp>
#include <iostream>
#include <thread>

#include "cli/options.h"
#include "perceptron/error.h"
#include "support/printable.h"

namespace perceptron::cli {
namespace {

volatile std::sig_atomic_t put_off_signal = 0;

}  // namespace

void print_result(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw Error(fmt::format("cannot write to standard output: {}.",
                            std::generic_category().message(errno)));
  }
}

void print_notice(std::string_view text) {
  if (!text.empty()) std::cerr << printable(with_flags(text)) + '\n';
}

void announce(const std::vector<std::string>& notes) {
  for (const std::string& note : notes) print_notice(note);
}

Dataset announced(Dataset data) {
  announce(data.notes);
  return data;
}

void uninterrupted(const std::function<void()>& save) {
  struct Hold {
    using Handler = void (*)(int);
    static void put_off(int signal) { put_off_signal = signal; }
    Handler on_interrupt = std::signal(SIGINT, put_off);
    Handler on_terminate = std::signal(SIGTERM, put_off);
    ~Hold() {
      std::signal(SIGINT, on_interrupt);
      std::signal(SIGTERM, on_terminate);
      if (put_off_signal != 0) std::raise(put_off_signal);
    }
  };
  const Hold hold;
  save();
}

// A thread of its own redraws the bar, so that its clock moves while a solver reports nothing.
struct ProgressLine::State {
  std::atomic<int64_t> percent = 0;
  std::jthread painter;
};

ProgressLine::ProgressLine(const std::string& label) : state_(std::make_unique<State>()) {
  if (::isatty(STDERR_FILENO) == 0) return;
  state_->painter = std::jthread([label, &percent = state_->percent](const std::stop_token& stop) {
    namespace option = indicators::option;
    indicators::ProgressBar bar(option::BarWidth(30), option::PrefixText(label + " "),
                                option::ShowPercentage(true), option::ShowElapsedTime(true),
                                option::Stream(std::cerr));
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any wake;
    bool drawn = false;
    while (!wake.wait_for(lock, stop, std::chrono::milliseconds(400),
                          [&] { return stop.stop_requested(); })) {
      bar.set_progress(percent);
      drawn = true;
    }
    if (drawn) std::cerr << "\r\033[K";
  });
}

ProgressLine::~ProgressLine() = default;

Progress ProgressLine::callback() {
  if (!state_->painter.joinable()) return {};
  // At 100 the bar would keep its line.
  return [this](int64_t done, int64_t total) {
    state_->percent = std::min<int64_t>(99, 100 * done / total);
  };
}

}  // namespace perceptron::cli
