#include "sidelight/leakage/templates.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "sidelight/core/parallel.hpp"
#include "sidelight/leakage/custom_leakage.hpp"

namespace sidelight {
namespace {

// Of the sums between features and responses that one pass gathers: 80 MB over the folds.
constexpr std::size_t most_sums = 4'000'000;
constexpr std::size_t most_features_used = 192;

// Responses whose values are averaged: one, or that of each of the 16 bytes.
struct Column {
  std::vector<Response> responses;
  ResponseSums sums{};
};

bool borrows(const TemplateRequest& request) {
  return request.basis == Basis::weight && std::ranges::any_of(request.expectations, &Expectation::borrowed);
}

// One for each request, then one for each kind of borrowing.
std::vector<Column> columns_for(Encryptions encryptions, std::span<const TemplateRequest> requests, int threads) {
  std::map<Hypothesis, std::size_t> lenders;
  const auto lender_of = [](Hypothesis hypothesis) {
    return Hypothesis{{hypothesis.target.leakage, 0}, hypothesis.offset};
  };
  std::vector<Hypothesis> lent;
  for (const TemplateRequest& request : requests) {
    const Hypothesis lender = lender_of(request.hypothesis);
    if (borrows(request) && lenders.emplace(lender, requests.size() + lent.size()).second) lent.push_back(lender);
  }
  std::vector<Column> columns(requests.size() + lent.size());
  parallel_for(threads, columns.size(), [&](std::size_t i) {
    if (i < requests.size()) {
      columns[i].responses.emplace_back(encryptions, requests[i].hypothesis, requests[i].basis);
      if (borrows(requests[i]))
        columns[i].sums.of_all_bytes = &columns[lenders.at(lender_of(requests[i].hypothesis))].sums.with_features;
      return;
    }
    for (Hypothesis own = lent[i - requests.size()]; own.target.byte < aes::block_bytes; ++own.target.byte) {
      const CustomLeakage* custom = own.target.leakage.own();
      if (custom == nullptr || custom->bytes.contains(own.target.byte))
        columns[i].responses.emplace_back(encryptions, own, Basis::weight);
    }
  });
  return columns;
}

void gather_sums(Features& features, std::span<Column> columns, int threads) {
  std::vector<Eigen::Index> starts{0};
  for (Column& column : columns) {
    const Eigen::Index width = column.responses.front().functions().cols();
    starts.push_back(starts.back() + width);
    column.sums.with_itself.fill(Matrix::Zero(width, width));
  }
  ByFold<Matrix> all;
  all.fill(Matrix::Zero(features.width(), starts.back()));
  features.each_block([&](std::size_t fold, std::size_t first, const Matrix& rows) {
    Matrix values(rows.rows(), starts.back());
    parallel_shares(threads, columns.size(), [&](Share share) {
      for (std::size_t i = share.first; i < share.last; ++i) {
        Matrix own = Matrix::Zero(rows.rows(), starts[i + 1] - starts[i]);
        for (const Response& response : columns[i].responses)
          own += response.values(first, rows.rows()) / columns[i].responses.size();
        columns[i].sums.with_itself[fold] +=
            own.cols() == 1 ? own.transpose() * own : product(own, own, Transpose::first, 1);
        values.middleCols(starts[i], own.cols()) = own;
      }
    });
    all[fold] += product(rows, values, Transpose::first, threads);
  });
  for (std::size_t fold = 0; fold < folds; ++fold) {
    for (std::size_t i = 0; i < columns.size(); ++i)
      columns[i].sums.with_features[fold] = all[fold].middleCols(starts[i], starts[i + 1] - starts[i]);
    all[fold] = {};
  }
}

// The samples of a long trace that are worth their products. Each fold admits only those that were ranked high without
// it, or cross-validation would flatter them.
std::vector<std::uint32_t> shortlist(const Features& features, std::span<const Column> columns, std::size_t count,
                                     ByFold<std::vector<std::uint32_t>>& admitted, int threads) {
  ByFold<Eigen::ArrayXi> ranks;
  parallel_for(threads, folds, [&](std::size_t fold) {
    ranks[fold].setConstant(features.width(), INT32_MAX);
    const double traces = features.traces() - features.traces_in(fold);
    std::vector<std::uint32_t> order(features.width());
    for (const Column& column : columns) {
      // A lone sample counts, and so does the neighbourhood of a broad leak.
      const Eigen::ArrayXf promised = promise(column.sums, fold, traces, 0) + 4 * promise(column.sums, fold, traces, 4);
      std::iota(order.begin(), order.end(), 0);
      std::ranges::partial_sort(order, order.begin() + most_features_used, std::greater(),
                                [&](std::uint32_t i) { return promised[i]; });
      for (int rank = 0; std::cmp_less(rank, most_features_used); ++rank)
        ranks[fold][order[rank]] = std::min(ranks[fold][order[rank]], rank);
    }
  });
  Eigen::ArrayXi best = ranks.front();
  for (const Eigen::ArrayXi& own : ranks) best = best.min(own);
  Eigen::ArrayXi sorted = best;
  std::nth_element(sorted.begin(), sorted.begin() + count, sorted.end());
  const int bar = std::max(sorted[count], 1);
  std::vector<std::uint32_t> chosen;
  for (std::uint32_t sample = 0; sample < best.size(); ++sample) {
    if (best[sample] >= bar) continue;
    for (std::size_t fold = 0; fold < folds; ++fold) {
      if (ranks[fold][sample] < bar) admitted[fold].push_back(chosen.size());
    }
    chosen.push_back(sample);
  }
  return chosen;
}

Template template_of(const Features& features, const Filters& filters, const Matrix& functions, const FilterFit& fit) {
  // A direction that found nothing keeps a faint voice, since a larger attack set may yet hear it.
  const Eigen::VectorXf correlations = Eigen::VectorXd::Map(fit.correlations.data(), std::ssize(fit.correlations))
                                           .cwiseMax(1 / std::sqrt(features.traces()))
                                           .cwiseMin(0.999)
                                           .cast<float>();
  return {features.on_samples(filters.weights), functions * filters.mixes.transpose() * correlations.asDiagonal(),
          1 - correlations.array().square()};
}

TemplateFit fit_one(const Features& features, const FeatureSums& sums, const Column& column,
                    const TemplateRequest& request, bool strength_only) {
  std::optional<FilterFit> best;
  Expectation chosen{};
  for (const Expectation& expectation : request.expectations) {
    if (expectation.borrowed > 0 && !borrows(request)) continue;
    FilterFit fit = cross_validate(sums, column.sums, expectation);
    if (best && fit.strength.bits <= best->strength.bits) continue;
    best = std::move(fit);
    chosen = expectation;
  }
  const FilterFit& fit = best.value();
  if (strength_only) return {fit.strength, chosen};
  const Matrix& functions = column.responses.front().functions();
  return {fit.strength, chosen, template_of(features, final_filters(sums, column.sums, chosen, fit), functions, fit),
          template_of(features, fit.without_validation, functions, fit)};
}

void fit_together(Features& features, Encryptions encryptions, std::span<const TemplateRequest> requests,
                  bool strength_only, const Runtime& runtime, TemplateFit* fits) {
  std::vector<Column> columns = columns_for(encryptions, requests, runtime.threads);
  gather_sums(features, columns, runtime.threads);
  // The products of so many features cost about half a second, or less.
  const auto affordable = std::clamp<std::size_t>(std::sqrt(6e10 / features.traces()), 512, 1536);
  const bool all = features.width() <= affordable;
  std::vector<std::uint32_t> chosen(all ? features.width() : 0);
  std::iota(chosen.begin(), chosen.end(), 0);
  ByFold<std::vector<std::uint32_t>> admitted;
  ByFold<Matrix> some_products;
  if (!all) {
    chosen = shortlist(features, std::span(columns).first(requests.size()), affordable, admitted, runtime.threads);
    some_products = features.products(chosen);
  }
  FeatureSums sums{all ? features.products() : some_products, chosen, std::move(admitted), {}};
  for (std::size_t fold = 0; fold < folds; ++fold) sums.traces[fold] = features.traces_in(fold);
  parallel_for(runtime.threads, requests.size(), [&](std::size_t i) {
    runtime.throw_if_cancelled();
    fits[i] = fit_one(features, sums, columns[i], requests[i], strength_only);
  });
}

}  // namespace

// Those for samples suit a leak in one place, narrow or broad; those for components, one that is spread out.
std::vector<Expectation> expectations_for(const Features& features, bool quick) {
  if (quick) return {features.are_samples() ? Expectation{16, 1, 2} : Expectation{64, -1, 0.3}};
  if (features.are_samples()) {
    std::vector<Expectation> all{{1, 0, 1},
                                 {4, 0, 1},
                                 {16, 1, 2},
                                 {64, 3, 0.5},
                                 {64, 3, 3},
                                 {most_features_used, 12, 0.5},
                                 {most_features_used, 12, 3}};
    // Every sample, where the traces are enough for that and the components do not do the same.
    if ((features.width() > 128 || features.are_quieted()) && features.width() <= 1024 &&
        features.traces() > 10 * features.width())
      all.push_back({features.width(), -1, 0.3});
    return all;
  }
  return {{128, -1, 0.01}, {128, -1, 0.3}, {128, -1, 5}, {128, -1, 0.03, 0.75}, {128, -1, 0.5, 0.75}};
}

std::vector<TemplateFit> fit_templates(Features& features, Encryptions encryptions,
                                       std::span<const TemplateRequest> requests, bool strength_only,
                                       const Runtime& runtime) {
  std::vector<TemplateFit> fits(requests.size());
  const auto sums_for = [&](const TemplateRequest& request) -> std::size_t {
    const std::size_t functions = functions_of(request.hypothesis.target, request.basis).cols();
    // A block of the response's values takes room too.
    return functions * (features.width() + functions + 512);
  };
  for (std::size_t first = 0, last = 0; first < requests.size(); first = last) {
    for (std::size_t sums = 0;
         last < requests.size() && (last == first || sums + sums_for(requests[last]) <= most_sums);)
      sums += sums_for(requests[last++]);
    fit_together(features, encryptions, requests.subspan(first, last - first), strength_only, runtime, &fits[first]);
  }
  return fits;
}

}  // namespace sidelight
