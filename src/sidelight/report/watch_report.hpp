#pragma once

#include "sidelight/model/json.hpp"
#include "sidelight/workflow/guard/watch.hpp"

// What a monitor reports, as JSON and as a line of text.
namespace sidelight {

Json document_of(const guard::Event& event, const guard::Detector& detector);
std::string line_of(const guard::Event& event, const guard::Detector& detector);

Json document_of(const Watched& watched);
std::string line_of(const Watched& watched);

}  // namespace sidelight
