#pragma once

#include <filesystem>
#include <string>

#include "sidelight/report/sheet.hpp"
#include "sidelight/study/study.hpp"
#include "sidelight/workflow/evaluation.hpp"
#include "sidelight/workflow/explain.hpp"
#include "sidelight/workflow/guard/join.hpp"
#include "sidelight/workflow/guard/queries.hpp"
#include "sidelight/workflow/guard/test.hpp"
#include "sidelight/workflow/inspect.hpp"
#include "sidelight/workflow/sensor.hpp"

// Results as a few lines for the terminal.
namespace sidelight::cli {

std::string summary_of_victim(const Json& manifest, const std::filesystem::path& path);
std::string summary_of(const Sheet& sheet, const std::filesystem::path& report);
std::string summary_of(const FileSummary& file);
std::string summary_of(const SetRecord& converted, FileSummary written);
std::string summary_of(const Calibration& calibration);
std::string summary_of(const ExportedQueries& exported);
std::string summary_of(const Joined& joined, const FileSummary& file);
std::string summary_of(const Model& model, const std::filesystem::path& saved_at);
std::string summary_of(const Evaluation& evaluation, const std::filesystem::path& report);
std::string summary_of(const guard::Detector& detector, const std::filesystem::path& saved_at);
std::string summary_of(const GuardTest& test, const std::filesystem::path& report);
std::string summary_of(const Explanation& explanation, const std::filesystem::path& report);
std::string summary_of(const study::Study& study, const std::filesystem::path& report);

}  // namespace sidelight::cli
