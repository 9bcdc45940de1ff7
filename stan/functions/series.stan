/**
 * The likelihood of one series, which is one panelist's scores on one attribute, as contrasts y.
 *
 * y = range × (b × m + e), where m is the rest of the panel's pattern, b is Normal(slope, spread),
 * and e is noise, with disagreement too in contrasts between products. If the series is not
 * `coupled`, the range leaves the mean slope alone. t = 1 / range has the prior
 * (scale × t)² ~ Gamma(nu / 2, nu / 2). b integrates out exactly, and log t by Laplace's method.
 *
 * `n` counts the contrasts, and `yy`, `my` and `mm` are sums of products, each over its variance.
 */
real series_log_density(real n, real yy, real my, real mm, real slope, real spread, real nu,
                        real scale, real coupled) {
  real widening = 1 + square(spread) * mm;
  real cross = slope * my / widening;
  real fit = square(slope) * mm / widening;
  // The integrand is t^k exp(-a t² / 2 + b t), whose mode solves a quadratic.
  real a = yy - square(spread * my) / widening + (1 - coupled) * (fit - 2 * cross) + nu * square(scale);
  real b = coupled * cross;
  real k = n + nu;
  real t = (b + sqrt(square(b) + 4 * a * k)) / (2 * a);
  return k * log(t) - a * square(t) / 2 + b * t - coupled * fit / 2
         - log(widening * (a * square(t) + k) / (2 * nu)) / 2 + nu * (log(scale) + 0.5);
}

/**
 * The log likelihood of all series, each a mixture over the ways in which it can behave.
 * series.hpp is the same, only faster.
 *
 * by_panelist   scale use, noise, disagreement
 * by_attribute  gain, noise, disagreement, nu, then the prior of each behaviour
 * owner         a series' panelist and attribute
 * sums          n, yy, my and mm of its repeats; the same between products; then the times that
 *               it tasted a product, the variance that the pattern's own error adds, and that
 *               of rounding
 * behaviours    its slope over the panelist's, 1, -1 or 0; its extra spread; nu, or 0 for the
 *               attribute's; its scale; its own extra disagreement; whether it is coupled
 */
real plain_log_likelihood(matrix by_panelist, matrix by_attribute, real spread,
                          data array[,] int owner, data matrix sums, data matrix behaviours) {
  real total = 0;
  for (i in 1 : size(owner)) {
    row_vector[3] own = by_panelist[owner[i, 1]];
    row_vector[11] usual = by_attribute[owner[i, 2]];
    real within = square(usual[2] * own[2]) + sums[11, i];
    real mass = negative_infinity();
    for (k in 1 : rows(behaviours)) {
      row_vector[6] how = behaviours[k];
      real between = within + sums[10, i] + sums[9, i] * (square(usual[3] * own[3]) + square(how[5]));
      vector[3] x = sums[2 : 4, i] / within + sums[6 : 8, i] / between;
      if (usual[4 + k] > 0) {
        mass = log_sum_exp(mass, log(usual[4 + k])
                                 - (sums[1, i] * log(within) + sums[5, i] * log(between)) / 2
                                 + series_log_density(sums[1, i] + sums[5, i], x[1], x[2], x[3],
                                                      usual[1] * how[1] * own[1],
                                                      usual[1] * (square(how[1]) * spread + how[2]),
                                                      how[3] > 0 ? how[3] : usual[4], how[4], how[6]));
      }
    }
    total += mass;
  }
  return total;
}

real fused_log_likelihood(matrix by_panelist, matrix by_attribute, real spread,
                          data array[,] int owner, data matrix sums, data matrix behaviours);
