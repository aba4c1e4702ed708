#pragma once

#include "sidelight/guard/detector.hpp"
#include "sidelight/model/model.hpp"
#include "sidelight/report/page.hpp"
#include "sidelight/traces/held_set.hpp"

namespace sidelight::cli {

// What a command gives, for the program to print or for Python to keep.
struct Result {
  // For the terminal.
  std::string summary{};
  // It has no document if the command printed as it went.
  Report report{};
  // Where that was written.
  std::filesystem::path report_path{};
  // What the report refers to.
  std::shared_ptr<const void> subject{};

  std::shared_ptr<const Model> model{};
  std::shared_ptr<const guard::Detector> detector{};
  // Traces or predictions, if they were written nowhere.
  std::optional<HeldSet> arrays{};

  Json document() const {
    Json own = report.document();
    if (report.page) own["report"] = or_null(report_path.string());
    return own;
  }

  static Result of(std::string summary, Json document) {
    return {std::move(summary), {[document = std::move(document)] { return document; }}};
  }
};

}  // namespace sidelight::cli
