#pragma once

#include "sidelight/numeric/matrix.hpp"
#include "sidelight/traces/standardisation.hpp"

// Standardised traces as the rows of a matrix.
namespace sidelight {

Matrix standard_rows(const Rows& rows, const Standardisation& standardisation, int threads);
Matrix standard_rows(const TraceSet& traces, const Standardisation& standardisation, const Runtime& runtime);

}  // namespace sidelight
