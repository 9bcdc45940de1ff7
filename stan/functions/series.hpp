// plain_log_likelihood of series.stan with its derivatives written out, so that the whole
// likelihood takes a few nodes on the autodiff stack. The names are those of that file.
//
// Series are worked on side by side, in single precision. That is safe because the sums are first
// turned into a least-squares slope, `beta`, and what it leaves, `rest`: nothing large cancels.
#ifndef EIGEN_FAST_MATH
#define EIGEN_FAST_MATH 0  // Its quick square root differs between makes of processor.
#endif
#include <stan/math.hpp>

#include <algorithm>
#include <vector>

#include "lanes.hpp"

namespace taste {

constexpr int BEHAVIOURS = 7, USUAL = 4 + BEHAVIOURS;

// The repeats of a series, or its contrasts between products.
struct Part {
  Lanes n, rest, beta, mm;

  explicit Part(const Doubles* sums) {
    const Doubles size = sums[3] + 1e-12, slope = sums[2] / size;
    n = single(sums[0]);
    rest = max(single(sums[1] - slope * sums[2]), Lanes{});
    beta = single(slope);
    mm = single(size);
  }
};

// Both parts together, each over its variance, and the derivatives with respect to those sums.
struct Errors {
  Lanes per_within, per_between, log_variances, rest, beta, mm;
  Lanes share, d_rest, d_beta, d_mm;

  void set(const Part& x, const Part& y, const Lanes& within, const Lanes& between) {
    per_within = 1 / within;
    per_between = 1 / between;
    log_variances = x.n * log(within) + y.n * log(between);
    const Lanes weight = x.mm * per_within;
    mm = weight + y.mm * per_between;
    const Lanes gap = (x.beta - y.beta) * weight / mm;
    beta = y.beta + gap;
    rest = (x.rest + x.mm * square(x.beta - beta)) * per_within + (y.rest + y.mm * square(gap)) * per_between;
    share = d_rest = d_beta = d_mm = Lanes{};
  }

  Lanes d_variance(const Part& x, const Lanes& per) const {
    const Lanes gap = x.beta - beta;
    return -per * (share * x.n / 2 + per * (d_rest * x.rest + x.mm * (gap * (d_rest * gap + d_beta / mm) + d_mm)));
  }
};

// One behaviour. Its prior times its density is exp(exponent) × factor.
struct Fit {
  Lanes slope, spread, nu, narrowing, gap, a, t, log_t, flat, exponent, factor;
};

// Tells autodiff the derivative of `result` with respect to one operand.
template <typename Operand, typename Gradient>
void attach(stan::math::var result, const Operand& operand, const Gradient& gradient) {
  stan::math::reverse_pass_callback(
      [result, x = stan::arena_t<Operand>(operand), by = stan::arena_t<Gradient>(gradient)]() mutable {
        x.adj() += result.adj() * by;
      });
}

// The log likelihood of the series from `first` on, as many as there are lanes.
inline double some_series(size_t first, const std::vector<std::vector<int>>& owner, const double* all_sums,
                          const Eigen::MatrixXf& ways, const Eigen::MatrixXf& by_panelist,
                          const Eigen::MatrixXf& by_attribute, float spread, Eigen::MatrixXf& d_panelist,
                          Eigen::MatrixXf& d_attribute, double& d_spread) {
  // Pointers, since Eigen checks every index. Spare lanes repeat the last series.
  const int used = std::min<size_t>(LANES, owner.size() - first);
  const double* series[LANES];
  const float *panelist[LANES], *attribute[LANES];
  for (int lane = 0; lane < LANES; ++lane) {
    const size_t i = first + std::min(lane, used - 1);
    series[lane] = all_sums + 11 * i;
    panelist[lane] = by_panelist.data() + 3 * (owner[i][0] - 1);
    attribute[lane] = by_attribute.data() + USUAL * (owner[i][1] - 1);
  }
  Doubles sums[11];
  Lanes own[3], usual[USUAL];
  gather(series, sums);
  gather(panelist, own);
  gather(attribute, usual);
  const Part repeats(sums), products(sums + 4);
  const Lanes extras[] = {single(sums[8]), single(sums[9]), single(sums[10])};
  const Lanes gain = usual[0], scale_use = own[0], times = extras[0], n = repeats.n + products.n;
  const Lanes noise = usual[1] * own[1], tau = usual[2] * own[2];
  const Lanes within = square(noise) + extras[2], between = within + extras[1] + times * square(tau);

  // Behaviours without a disagreement of their own share the first of these.
  Errors errors[BEHAVIOURS];
  Fit fits[BEHAVIOURS];
  Lanes top = each(-INFINITY), all{};
  for (int k = 0; k < BEHAVIOURS; ++k) {
    const float* how = &ways(0, k);
    auto& e = errors[how[4] > 0 ? k : 0];
    auto& f = fits[k];
    if (k == 0 || how[4] > 0) e.set(repeats, products, within, between + times * (how[4] * how[4]));
    f.slope = gain * how[0] * scale_use;
    f.spread = gain * (how[0] * how[0] * spread + how[1]);
    f.nu = how[2] > 0 ? each(how[2]) : usual[3];
    f.narrowing = 1 / (1 + square(f.spread) * e.mm);
    f.gap = e.beta - (1 - how[5]) * f.slope;
    const Lanes mm = e.mm * f.narrowing, b = how[5] * f.slope * e.beta * mm, power = n + f.nu;
    f.a = e.rest + mm * square(f.gap) + f.nu * (how[3] * how[3]);
    f.t = (b + sqrt(square(b) + 4 * f.a * power)) / (2 * f.a);
    f.log_t = log(f.t);
    f.flat = 1 / (f.a * square(f.t) + power);
    f.exponent = usual[4 + k] + power * f.log_t + f.nu * (std::log(how[3]) + 0.5f)
                 + (b * f.t - power - how[5] * square(f.slope) * mm - e.log_variances) / 2;
    f.factor = sqrt(2 * f.nu * f.narrowing * f.flat);
    top = max(top, f.exponent);
  }
  for (auto& f : fits) {
    // Numbers near zero are slow.
    f.factor *= exp(max(each(-25), f.exponent - top));
    all += f.factor;
  }

  Lanes d_own[3]{}, d_usual[USUAL]{}, d_spreads{}, d_within{}, d_between{};
  const Lanes per_all = 1 / all;
  for (int k = BEHAVIOURS - 1; k >= 0; --k) {
    const float* how = &ways(0, k);
    auto& e = errors[how[4] > 0 ? k : 0];
    const auto& f = fits[k];
    // The mode moves with a, b and k, which matters only through the curvature there.
    const Lanes share = f.factor * per_all, mm = e.mm * f.narrowing, moved = f.a * square(f.t * f.flat);
    const Lanes d_a = square(f.t) * (moved - 0.5f - f.flat / 2), d_b = how[5] * f.t * (1 - moved);
    const Lanes d_mm = d_a * square(f.gap) + f.slope * (d_b * e.beta - how[5] / 2 * f.slope);
    const Lanes d_slope = share * mm * (d_b * e.beta - how[5] * f.slope - 2 * (1 - how[5]) * d_a * f.gap);
    const Lanes d_sd = -share * f.spread * mm * (2 * mm * d_mm + 1);
    e.share += share;
    e.d_rest += share * d_a;
    e.d_beta += share * mm * (2 * d_a * f.gap + d_b * f.slope);
    e.d_mm += share * f.narrowing * (d_mm * f.narrowing - square(f.spread) / 2);
    d_own[0] += d_slope * gain * how[0];
    d_spreads += d_sd * gain * (how[0] * how[0]);
    d_usual[0] += d_slope * f.slope + d_sd * f.spread;
    d_usual[4 + k] = share;
    if (how[2] == 0) {
      d_usual[3] += share * (f.log_t - f.flat / 2 - moved + d_a * (how[3] * how[3])
                                 + (std::log(how[3]) + 0.5f) + 0.5f / f.nu);
    }
    if (k == 0 || how[4] > 0) {
      d_within += e.d_variance(repeats, e.per_within);
      d_between += e.d_variance(products, e.per_between);
    }
  }
  const Lanes d_noise = 2 * noise * (d_within + d_between), d_tau = 2 * tau * times * d_between;
  d_usual[0] /= gain;
  d_own[1] = d_noise * usual[1];
  d_usual[1] = d_noise * own[1];
  d_own[2] = d_tau * usual[2];
  d_usual[2] = d_tau * own[2];

  const Lanes densities = top + log(all);
  double total = 0;
  for (int lane = 0; lane < used; ++lane) {
    float* j = d_panelist.data() + (panelist[lane] - by_panelist.data());
    float* a = d_attribute.data() + (attribute[lane] - by_attribute.data());
    for (int c = 0; c < 3; ++c) j[c] += d_own[c][lane];
    for (int c = 0; c < USUAL; ++c) a[c] += d_usual[c][lane];
    d_spread += d_spreads[lane];
    total += densities[lane];
  }
  return total;
}

}  // namespace taste

template <typename T1, typename T2, typename T3, typename Matrix>
stan::return_type_t<T1, T2, T3> fused_log_likelihood(
    const T1& by_panelist_in, const T2& by_attribute_in, const T3& spread_in,
    const std::vector<std::vector<int>>& owner, const Matrix& sums, const Matrix& behaviours,
    std::ostream*) {
  using Eigen::MatrixXd;
  using Eigen::MatrixXf;
  using stan::math::value_of;

  const MatrixXf by_panelist = value_of(by_panelist_in).transpose().template cast<float>();
  const MatrixXf ways = behaviours.transpose().template cast<float>();
  MatrixXf by_attribute = value_of(by_attribute_in).transpose().template cast<float>();
  const Eigen::ArrayXXf priors = by_attribute.bottomRows(taste::BEHAVIOURS);
  by_attribute.bottomRows(taste::BEHAVIOURS) = priors.log();

  MatrixXf d_panelist = MatrixXf::Zero(3, by_panelist.cols());
  MatrixXf d_attribute = MatrixXf::Zero(by_attribute.rows(), by_attribute.cols());
  double total = 0, d_spread = 0;
  for (size_t first = 0; first < owner.size(); first += taste::LANES) {
    total += taste::at_full_width<taste::some_series>(first, owner, sums.data(), ways, by_panelist, by_attribute,
                                                      value_of(spread_in), d_panelist, d_attribute, d_spread);
  }

  if constexpr (std::is_same_v<stan::return_type_t<T1, T2, T3>, double>) {
    return total;
  } else {
    d_attribute.bottomRows(taste::BEHAVIOURS).array() /= priors.max(1e-30f);
    const stan::math::var result(total);
    taste::attach(result, by_panelist_in, MatrixXd(d_panelist.transpose().cast<double>()));
    taste::attach(result, by_attribute_in, MatrixXd(d_attribute.transpose().cast<double>()));
    taste::attach(result, spread_in, d_spread);
    return result;
  }
}
