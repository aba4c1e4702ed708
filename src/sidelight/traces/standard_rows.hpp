#pragma once

#include "sidelight/numeric/matrix.hpp"
#include "sidelight/traces/standardisation.hpp"

// Traces as the rows of a matrix.
namespace sidelight {

using DoubleRows = Eigen::Array<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

// In their own units.
DoubleRows read_doubles(const TraceSet& traces);

Matrix standard_rows(const Rows& rows, const Standardisation& standardisation, int threads);
Matrix standard_rows(const TraceSet& traces, const Standardisation& standardisation, const Runtime& runtime);

}  // namespace sidelight
