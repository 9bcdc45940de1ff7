// plain_log_likelihood of series.stan with its derivatives written out, so that the whole
// likelihood takes a few nodes on the autodiff stack. The names are those of that file.
#include <stan/math.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

namespace taste {

constexpr int BEHAVIOURS = 7;
// A behaviour this much less likely than the best is left out.
constexpr double NEGLIGIBLE = -12;

// One series under one behaviour. Its density is exp(exponent) × factor.
struct Fit {
  double per_between, my, mm, slope, spread, nu, narrowing, a, t, t2, log_t, flat, exponent, factor;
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

template <typename T1, typename T2, typename T3, typename Matrix>
stan::return_type_t<T1, T2, T3> fused_log_likelihood(
    const T1& by_panelist_in, const T2& by_attribute_in, const T3& spread_in,
    const std::vector<std::vector<int>>& owner, const Matrix& sums, const Matrix& behaviours,
    std::ostream*) {
  using Eigen::MatrixXd;
  using stan::math::square;
  using stan::math::value_of;
  constexpr bool wanted = !std::is_same_v<stan::return_type_t<T1, T2, T3>, double>;

  // Transposed, and read through pointers, since Eigen checks every index.
  const MatrixXd by_panelist = value_of(by_panelist_in).transpose();
  const MatrixXd by_attribute = value_of(by_attribute_in).transpose(), ways = behaviours.transpose();
  MatrixXd d_panelist = 0 * by_panelist, d_attribute = 0 * by_attribute;
  const double spread = value_of(spread_in);
  double total = 0, d_spread = 0, log_scale[taste::BEHAVIOURS];
  for (int k = 0; k < taste::BEHAVIOURS; ++k) log_scale[k] = std::log(ways(3, k));

  for (size_t i = 0; i < owner.size(); ++i) {
    const int j = owner[i][0] - 1, at = owner[i][1] - 1;
    const double *s = sums.data() + 11 * i, *own = &by_panelist(0, j), *usual = &by_attribute(0, at);
    double *d_own = &d_panelist(0, j), *d_usual = &d_attribute(0, at);
    const double gain = usual[0], noise = usual[1] * own[1], tau = usual[2] * own[2];
    const double within = square(noise) + s[10], between = within + s[9] + s[8] * square(tau);
    const double per_within = 1 / within, per_between = 1 / between, log_between = std::log(between);

    taste::Fit fits[taste::BEHAVIOURS];
    double top = -INFINITY, all = 0, mass[taste::BEHAVIOURS];
    for (int k = 0; k < taste::BEHAVIOURS; ++k) {
      auto& f = fits[k];
      const double* how = ways.data() + 6 * k;
      f.per_between = how[4] > 0 ? 1 / (between + s[8] * square(how[4])) : per_between;
      const double yy = s[1] * per_within + s[5] * f.per_between;
      f.my = s[2] * per_within + s[6] * f.per_between;
      f.mm = s[3] * per_within + s[7] * f.per_between;
      f.slope = gain * how[0] * own[0];
      f.spread = gain * (square(how[0]) * spread + how[1]);
      f.nu = how[2] > 0 ? how[2] : usual[3];
      f.narrowing = 1 / (1 + square(f.spread) * f.mm);
      const double cross = f.slope * f.my * f.narrowing, fit = square(f.slope) * f.mm * f.narrowing;
      const double b = how[5] * cross, power = s[0] + s[4] + f.nu;
      f.a = yy - square(f.spread * f.my) * f.narrowing + (1 - how[5]) * (fit - 2 * cross)
            + f.nu * square(how[3]);
      // Only t² matters to an uncoupled series, which saves a root.
      f.t = how[5] == 0 ? 0 : (b + std::sqrt(square(b) + 4 * f.a * power)) / (2 * f.a);
      f.t2 = how[5] == 0 ? power / f.a : square(f.t);
      f.flat = 1 / (f.a * f.t2 + power);
      f.exponent = b * f.t - f.a * f.t2 / 2 - how[5] * fit / 2 + f.nu * (log_scale[k] + 0.5);
      f.factor = std::sqrt(2 * f.nu * f.narrowing * f.flat);
    }
    // Logarithms have a loop of their own, so that the divisions above can overlap.
    for (int k = 0; k < taste::BEHAVIOURS; ++k) {
      auto& f = fits[k];
      f.log_t = std::log(f.t2) / 2;
      f.exponent += (s[0] + s[4] + f.nu) * f.log_t
                    - s[4] * (f.per_between == per_between ? log_between : -std::log(f.per_between)) / 2;
      if (usual[4 + k] > 0) top = std::max(top, f.exponent);
    }
    for (int k = 0; k < taste::BEHAVIOURS; ++k) {
      const auto& f = fits[k];
      const bool counts = usual[4 + k] > 0 && f.exponent - top > taste::NEGLIGIBLE;
      mass[k] = counts ? std::exp(f.exponent - top) * f.factor : 0;
      all += usual[4 + k] * mass[k];
    }
    total += top + std::log(all) - s[0] * std::log(within) / 2;
    if constexpr (!wanted) continue;

    const double per_all = 1 / all;
    double d_gain = 0, d_within = -s[0] * per_within / 2, d_between = 0;
    for (int k = 0; k < taste::BEHAVIOURS; ++k) {
      if (mass[k] == 0) continue;
      const auto& f = fits[k];
      const double* how = ways.data() + 6 * k;
      const double share = usual[4 + k] * mass[k] * per_all, t2 = f.t2, flat = f.flat;
      // The mode moves with a, b and k, which matters only through the curvature there.
      const double moved = f.a * t2 * square(flat);
      const double d_a = t2 * (moved - 0.5 - flat / 2);
      const double d_cross = how[5] * f.t * (1 - moved) - 2 * (1 - how[5]) * d_a;
      const double d_fit = (1 - how[5]) * d_a - how[5] / 2;
      const double spread2 = square(f.spread), my = f.my * f.narrowing;
      const double d_widening = d_a * spread2 * square(my) - f.narrowing / 2
                                - f.narrowing * f.slope * (d_cross * my + d_fit * f.slope * f.mm * f.narrowing);
      const double d_my = d_cross * f.slope * f.narrowing - 2 * d_a * spread2 * my;
      const double d_mm = d_fit * square(f.slope) * f.narrowing + d_widening * spread2;
      const double d_slope = share * (d_cross * my + 2 * d_fit * f.slope * f.mm * f.narrowing);
      const double d_sd = share * 2 * f.spread * (d_widening * f.mm - d_a * f.my * my);

      d_own[0] += d_slope * gain * how[0];
      d_spread += d_sd * gain * square(how[0]);
      d_gain += d_slope * f.slope + d_sd * f.spread;
      d_usual[4 + k] += mass[k] * per_all;
      if (how[2] == 0) {
        d_usual[3] += share * (f.log_t - flat / 2 - moved + d_a * square(how[3])
                                   + log_scale[k] + 0.5 + 0.5 / f.nu);
      }
      d_within -= share * (d_a * s[1] + d_my * s[2] + d_mm * s[3]) * square(per_within);
      d_between -= share * ((d_a * s[5] + d_my * s[6] + d_mm * s[7]) * f.per_between + s[4] / 2) * f.per_between;
    }
    const double d_noise = 2 * noise * (d_within + d_between), d_tau = 2 * tau * s[8] * d_between;
    d_usual[0] += d_gain / gain;
    d_own[1] += d_noise * usual[1];
    d_usual[1] += d_noise * own[1];
    d_own[2] += d_tau * usual[2];
    d_usual[2] += d_tau * own[2];
  }

  if constexpr (wanted) {
    const stan::math::var result(total);
    taste::attach(result, by_panelist_in, MatrixXd(d_panelist.transpose()));
    taste::attach(result, by_attribute_in, MatrixXd(d_attribute.transpose()));
    taste::attach(result, spread_in, d_spread);
    return result;
  } else {
    return total;
  }
}
