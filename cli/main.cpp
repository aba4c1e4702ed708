#include <cstdio>
#include <cstdlib>

#include "program.hpp"

int main(int argc, char** argv) {
  const int status = sidelight::cli::run_program({argv + 1, argv + argc});
  // Every file is closed by now, and the libraries' static destructors would take a quarter of a short command's time.
  std::fflush(nullptr);
  std::_Exit(status);
}
