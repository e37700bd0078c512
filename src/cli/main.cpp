#include <c10/util/Exception.h>

#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <iostream>

#include "cli/options.h"
#include "cli/terminal.h"
#include "perceptron/version.h"

namespace {

constexpr int kFailed = 1;
constexpr int kBadUsage = 2;

int run(int argc, char** argv) {
  namespace cli = perceptron::cli;
  CLI::App app("The perceptron beside logistic regression and the SVM.", "perceptron");
  app.set_version_flag("--version", perceptron::version);
  app.get_formatter()->enable_footer_formatting(false);
  app.get_formatter()->right_column_width(70);
  app.require_subcommand(0, 1);
  cli::add_compare(app);
  cli::add_train(app);
  cli::add_predict(app);
  cli::add_evaluate(app);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadUsage;
  }
  if (!app.get_subcommands().empty()) return 0;
  std::cerr << app.help();
  return kBadUsage;
}

/// An input is mapped into memory, so reading what was cut off it raises SIGBUS.
void on_cut_input(int /*signal*/, siginfo_t* cause, void* /*context*/) {
  if (cause->si_code != BUS_ADRERR) std::abort();  // Any other cause is a crash.
  constexpr std::string_view kMessage =
      "perceptron: an input file was cut short while it was being read. Run this again when it is "
      "complete.\n";
  [[maybe_unused]] const ssize_t written = ::write(STDERR_FILENO, kMessage.data(), kMessage.size());
  std::_Exit(kFailed);
}

int fail(const std::string& message) {
  perceptron::cli::print_notice("perceptron: " + message);
  return kFailed;
}

}  // namespace

int main(int argc, char** argv) {
  std::signal(SIGXFSZ, SIG_IGN);  // A size limit then fails the write, as a full disk does.
  struct sigaction action{};
  action.sa_sigaction = on_cut_input;
  action.sa_flags = SA_SIGINFO;
  ::sigaction(SIGBUS, &action, nullptr);
  int status = 0;
  try {
    status = run(argc, argv);
  } catch (const c10::Error& error) {
    status = fail(error.what_without_backtrace());
  } catch (const std::bad_alloc&) {
    status = fail("out of memory. Use a part of the data.");
  } catch (const std::exception& error) {
    status = fail(error.what());
  }
  std::cout.flush();
  std::_Exit(status);  // Taking LibTorch's registries apart would take longer than most jobs.
}
