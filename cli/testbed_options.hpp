#pragma once

#include "options.hpp"
#include "request.hpp"

// The options for simulated victims, queries and boards.
namespace sidelight::cli {

void add_images(Options& options, testbed::GalleryFiles& gallery, double& min_accuracy);
void add_testbed(Options& options, AcceleratorSimulation& simulation);
void add_query_export(Options& options, QueryExport& exporting);
// Returns the options, which a real sensor cannot take.
std::vector<CLI::Option*> add_board(Options& options, testbed::BoardSettings& board,
                                    std::filesystem::path& idle_readings);

}  // namespace sidelight::cli
