/**
 * The likelihood of the profiling model, in plain Stan. series.hpp is the same, only faster.
 *
 * A series is one panelist's scores on one attribute, reduced to independent contrasts y with
 * variances v. Its slope on the panel's pattern m is Normal(slope, spread), and all its
 * variances share an inverse-gamma multiplier. Both integrate out, which leaves a multivariate t.
 * `padding` is added to each squared contrast (docs/models.md says why).
 */
real contrasts_lpdf(vector y, vector padding, vector m, vector v, real slope, real spread, real nu) {
  int n = rows(y);
  real S = sum((square(y) + padding) ./ v);
  real c = sum(m .* y ./ v);
  real q = sum(square(m) ./ v);
  real widening = 1 + square(spread) * q;
  real distance = S - 2 * slope * c + square(slope) * q - square(spread * (c - slope * q)) / widening;
  return lgamma((nu + n) / 2) - lgamma(nu / 2) - 0.5 * n * log(nu * pi())
         - 0.5 * (sum(log(v)) + log(widening)) - 0.5 * (nu + n) * log1p(distance / nu);
}

/**
 * The log likelihood of all series. Each follows the panel, or follows it with a large
 * disagreement of its own, or runs backwards. The arguments are described in profiling.stan.
 */
real plain_log_likelihood(matrix effects, vector scale_use, vector attribute_noise,
                          vector panelist_noise, vector attribute_disagreement,
                          vector panelist_disagreement, real spread, real nu, real p_own,
                          data array[,] int series, data matrix design, data vector d,
                          data vector y, data vector padding, data vector noise_floor,
                          data vector p_reversed, data real own_disagreement,
                          data real reversed_spread) {
  real total = 0;
  for (i in 1 : size(series)) {
    int j = series[i, 1];
    int a = series[i, 2];
    int n = series[i, 5];
    vector[n] y_i = segment(y, series[i, 4], n);
    vector[n] padding_i = segment(padding, series[i, 4], n);
    vector[n] d_i = segment(d, series[i, 3], n);
    vector[n] m = block(design, 1, series[i, 3], rows(design), n)' * col(effects, a);
    vector[n] v = noise_floor[a] + square(attribute_noise[a] * panelist_noise[j])
                  + square(attribute_disagreement[a] * panelist_disagreement[j]) * d_i;
    real forwards = log_mix(p_own,
                            contrasts_lpdf(y_i | padding_i, m,
                                           v + square(own_disagreement) * d_i,
                                           scale_use[j], spread, nu),
                            contrasts_lpdf(y_i | padding_i, m, v, scale_use[j], spread, nu));
    total += log_mix(p_reversed[a],
                     contrasts_lpdf(y_i | padding_i, m, v, -1, reversed_spread, nu), forwards);
  }
  return total;
}

real fused_log_likelihood(matrix effects, vector scale_use, vector attribute_noise,
                          vector panelist_noise, vector attribute_disagreement,
                          vector panelist_disagreement, real spread, real nu, real p_own,
                          data array[,] int series, data matrix design, data vector d,
                          data vector y, data vector padding, data vector noise_floor,
                          data vector p_reversed, data real own_disagreement,
                          data real reversed_spread);
