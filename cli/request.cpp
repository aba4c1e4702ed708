#include "request.hpp"

#include "command_list.hpp"
#include "sidelight/core/parallel.hpp"
#include "sidelight/core/version.hpp"
#include "sidelight/nn/engine.hpp"

namespace sidelight::cli {
namespace {

// A command gets its options only when it is named, since adding all of them takes longer than a short call does.
void add_commands(CLI::App& app, Request& request) {
  CLI::App* group = &app;
  for (const Command& command : all_commands()) {
    const std::size_t space = command.name.find(' ');
    CLI::App* own = (space == std::string_view::npos ? &app : group)
                        ->add_subcommand(std::string(command.name.substr(space + 1)), command.help);
    if (command.run == nullptr) {
      group = own->require_subcommand(1);
      continue;
    }
    own->preparse_callback([own, &command, &request](std::size_t) {
      Options options(own);
      command.add_options(options, request);
      request.command = command.run;
    });
  }
}

}  // namespace

void parse_request(std::vector<std::string> arguments, Request& request) {
  request.run.threads = available_threads();
  request.run.memory = Runtime{}.memory;
  CLI::App app(
      "Sidelight learns from a chip's power traces: how many of them reveal an AES key, and which queries to a neural "
      "accelerator are attacks.",
      "sidelight");
  app.set_version_flag("--version", "sidelight " + std::string(version));
  app.require_subcommand(0, 1);
  add_commands(app, request);
  std::ranges::reverse(arguments);
  try {
    app.parse(std::move(arguments));
  } catch (const CLI::Success& request_for_help) {
    app.exit(request_for_help);
    request.command = nullptr;
    return;
  } catch (const CLI::ParseError& failure) {
    std::string command;
    for (const CLI::App* at = &app; !at->get_subcommands().empty();) {
      at = at->get_subcommands().front();
      command += " " + at->get_name();
    }
    throw UsageError(fmt::format("{}; see `sidelight{} --help`", failure.what(), command));
  }
  if (request.command == nullptr)
    throw UsageError("no command was given; try `sidelight demo`, or see `sidelight --help`");
  // Threads beyond the processors would only wait for each other.
  request.run.threads = std::min(request.run.threads, available_threads());
  limit_instruction_set(request.kernels);
  // On a cluster, only the workers need the device.
  if (request.scheduler.empty()) nn::check_device(request.run.device);
}

}  // namespace sidelight::cli
