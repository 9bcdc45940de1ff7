// plain_log_likelihood of series.stan with its derivatives written out, so that the whole
// likelihood takes a few nodes on the autodiff stack. The names S, c, q, v and d are those of that file.
#include <stan/math.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

namespace taste {

// S, c and q under one set of variances, with the sum of their logs.
struct Sums {
  double S = 0, c = 0, q = 0, log_v = 0;
};

// Neighbouring contrasts with equal d share a variance, so they need one logarithm between them.
struct Stratum {
  int begin, end;
  double d, yy, my, mm;
  double precision[2];  // Without and with the series' own disagreement.
};

// One mixture component: its multivariate t, less the normalising constant.
struct Component {
  double pull, posterior_slope, shrunk_q, narrowing, log_kernel, distance, log_density;

  Component(const Sums& x, double slope, double spread2, double nu, int n) {
    narrowing = 1 / (1 + spread2 * x.q);
    const double gap = x.c - slope * x.q;
    pull = gap * narrowing;
    posterior_slope = slope + spread2 * pull;
    shrunk_q = x.q * narrowing;
    distance = x.S - 2 * slope * x.c + slope * slope * x.q - spread2 * gap * pull;
    log_kernel = std::log(1 + distance / nu);
    log_density = -0.5 * (x.log_v + (nu + n) * log_kernel);
  }
};

// Tells autodiff the derivative of `result` with respect to one operand.
template <typename Operand, typename Gradient>
void attach(stan::math::var result, const Operand& operand, const Gradient& gradient) {
  stan::math::reverse_pass_callback(
      [result, x = stan::arena_t<Operand>(operand), by = stan::arena_t<Gradient>(gradient)]() mutable {
        x.adj() += result.adj() * by;
      });
}

}  // namespace taste

template <typename T1, typename T2, typename T3, typename T4, typename T5, typename T6,
          typename T7, typename T8, typename T9, typename Matrix, typename Vector>
stan::return_type_t<T1, T2, T3, T4, T5, T6, T7, T8, T9> fused_log_likelihood(
    const T1& effects_in, const T2& scale_use_in, const T3& attribute_noise_in,
    const T4& panelist_noise_in, const T5& attribute_disagreement_in,
    const T6& panelist_disagreement_in, const T7& spread_in, const T8& nu_in, const T9& p_own_in,
    const std::vector<std::vector<int>>& series, const Matrix& design, const Vector& d,
    const Vector& y, const Vector& padding, const Vector& noise_floor, const Vector& p_reversed,
    double own_disagreement, double reversed_spread, std::ostream*) {
  using Eigen::VectorXd;
  using stan::math::square;
  using stan::math::value_of;
  using Result = stan::return_type_t<T1, T2, T3, T4, T5, T6, T7, T8, T9>;

  const Eigen::MatrixXd effects = value_of(effects_in);
  const VectorXd scale_use = value_of(scale_use_in);
  const VectorXd noise_a = value_of(attribute_noise_in), noise_j = value_of(panelist_noise_in);
  const VectorXd tau_a = value_of(attribute_disagreement_in);
  const VectorXd tau_j = value_of(panelist_disagreement_in);
  const double spread = value_of(spread_in), nu = value_of(nu_in), p_own = value_of(p_own_in);
  const double spread2[3] = {square(spread), square(spread), square(reversed_spread)};
  const int A = effects.cols(), J = scale_use.size();

  Eigen::MatrixXd d_effects = Eigen::MatrixXd::Zero(effects.rows(), A);
  VectorXd d_scale_use = VectorXd::Zero(J), d_noise_j = d_scale_use, d_tau_j = d_scale_use;
  VectorXd d_noise_a = VectorXd::Zero(A), d_tau_a = d_noise_a;
  double total = 0, d_spread = 0, d_nu = 0, d_p_own = 0;

  int longest = 0;
  for (const auto& row : series) longest = std::max(longest, row[4]);
  std::vector<int> series_of_size(longest + 1, 0);
  VectorXd m(longest), d_m(longest);
  std::vector<taste::Stratum> strata;

  for (const auto& row : series) {
    const int j = row[0] - 1, a = row[1] - 1, first = row[2] - 1, n = row[4];
    const double* y_i = &y.coeffRef(row[3] - 1);
    const double noise = noise_a[a] * noise_j[j], tau = tau_a[a] * tau_j[j];
    ++series_of_size[n];

    m.head(n).noalias() = design.middleCols(first, n).transpose() * effects.col(a);
    strata.clear();
    for (int r = 0; r < n; ++r) {
      if (r == 0 || d[first + r] != strata.back().d) strata.push_back({r, r, d[first + r]});
      auto& g = strata.back();
      ++g.end;
      g.yy += y_i[r] * y_i[r] + padding[row[3] - 1 + r];
      g.my += m[r] * y_i[r];
      g.mm += m[r] * m[r];
    }

    taste::Sums sums[2];
    for (auto& g : strata) {
      double v = noise_floor[a] + square(noise) + square(tau) * g.d, log_v = std::log(v);
      for (int own = 0; own < 2; ++own) {
        if (own && own_disagreement * g.d > 0) {
          v += square(own_disagreement) * g.d;
          log_v = std::log(v);
        }
        g.precision[own] = 1 / v;
        sums[own].S += g.yy * g.precision[own];
        sums[own].c += g.my * g.precision[own];
        sums[own].q += g.mm * g.precision[own];
        sums[own].log_v += (g.end - g.begin) * log_v;
      }
    }

    const taste::Component parts[3] = {{sums[0], scale_use[j], spread2[0], nu, n},
                                       {sums[1], scale_use[j], spread2[1], nu, n},
                                       {sums[0], -1, spread2[2], nu, n}};
    const double forwards = 1 - p_reversed[a];
    const double prior[3] = {forwards * (1 - p_own), forwards * p_own, p_reversed[a]};
    const double top = std::max({parts[0].log_density, parts[1].log_density,
                                 parts[prior[2] > 0 ? 2 : 0].log_density});
    double mass[3] = {0, 0, 0}, all = 0;
    for (int k = 0; k < 3; ++k) {
      if (prior[k] > 0) {
        mass[k] = prior[k] * std::sqrt(parts[k].narrowing) * std::exp(parts[k].log_density - top);
      }
      all += mass[k];
    }
    total += top + std::log(all);
    if constexpr (std::is_same_v<Result, double>) continue;

    // Derivatives with respect to each set of sums, weighted by the components' shares.
    taste::Sums d_sums[2];
    for (int k = 0; k < 3; ++k) {
      const auto& part = parts[k];
      const double share = mass[k] / all, weight = (nu + n) / (nu + part.distance);
      auto& by = d_sums[k == 1];
      by.S -= 0.5 * share * weight;
      by.c += share * weight * part.posterior_slope;
      by.q -= 0.5 * share * (weight * square(part.posterior_slope) + spread2[k] * part.narrowing);
      by.log_v -= 0.5 * share;
      d_nu += 0.5 * share * (weight * part.distance / nu - part.log_kernel);
      if (k < 2) {
        d_scale_use[j] += share * weight * part.pull;
        d_spread += share * spread * (weight * square(part.pull) - part.shrunk_q);
        d_p_own += share / (k == 1 ? p_own : p_own - 1);
      }
    }

    double d_noise = 0, d_tau = 0;
    for (const auto& g : strata) {
      double d_v = 0, d_my = 0, d_mm = 0;
      for (int own = 0; own < 2; ++own) {
        const auto& by = d_sums[own];
        const double p = g.precision[own];
        d_v += p * (by.log_v * (g.end - g.begin) - p * (by.S * g.yy + by.c * g.my + by.q * g.mm));
        d_my += by.c * p;
        d_mm += by.q * p;
      }
      d_noise += 2 * noise * d_v;
      d_tau += 2 * tau * g.d * d_v;
      for (int r = g.begin; r < g.end; ++r) d_m[r] = d_my * y_i[r] + 2 * d_mm * m[r];
    }
    d_effects.col(a).noalias() += design.middleCols(first, n) * d_m.head(n);
    d_noise_a[a] += d_noise * noise_j[j];
    d_noise_j[j] += d_noise * noise_a[a];
    d_tau_a[a] += d_tau * tau_j[j];
    d_tau_j[j] += d_tau * tau_a[a];
  }

  // The t's normalising constant depends on a series only through its size.
  for (int n = 1; n <= longest; ++n) {
    if (series_of_size[n] == 0) continue;
    using stan::math::digamma;
    using stan::math::lgamma;
    total += series_of_size[n]
             * (lgamma((nu + n) / 2) - lgamma(nu / 2) - 0.5 * n * std::log(nu * stan::math::pi()));
    d_nu += 0.5 * series_of_size[n] * (digamma((nu + n) / 2) - digamma(nu / 2) - n / nu);
  }

  if constexpr (std::is_same_v<Result, double>) {
    return total;
  } else {
    const stan::math::var result(total);
    taste::attach(result, effects_in, d_effects);
    taste::attach(result, scale_use_in, d_scale_use);
    taste::attach(result, attribute_noise_in, d_noise_a);
    taste::attach(result, panelist_noise_in, d_noise_j);
    taste::attach(result, attribute_disagreement_in, d_tau_a);
    taste::attach(result, panelist_disagreement_in, d_tau_j);
    taste::attach(result, spread_in, d_spread);
    taste::attach(result, nu_in, d_nu);
    taste::attach(result, p_own_in, d_p_own);
    return result;
  }
}
