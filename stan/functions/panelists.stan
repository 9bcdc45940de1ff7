/**
 * The log density of the series' slopes, less a constant. A series follows the panel with the
 * `expected` slope, or runs backwards, or misses the differences.
 */
real slopes_lpdf(data vector slope, vector variance, vector expected, data real p_reversed,
                 vector p_missed, data vector density_if_missed) {
  vector[rows(slope)] inv_sd = inv_sqrt(variance);
  vector[rows(slope)] follows = exp(-0.5 * square((slope - expected) .* inv_sd));
  vector[rows(slope)] reversed = exp(-0.5 * square((slope + expected) .* inv_sd));
  vector[rows(slope)] sloped = inv_sd .* fma(p_reversed, reversed, follows);
  return sum(log(fma(p_missed, density_if_missed - sloped, sloped)));
}

/**
 * The log density of the series' sums of `squares`, between repeats and between products, without
 * its gamma functions. The variances behind them are integrated out. They are inverse chi-square
 * with `nu` degrees of freedom, and with prior sums of squares of exp(log_within), and of that
 * plus the `disagreement`.
 */
real errors_log_density(data array[] vector squares, data array[] vector freedom, vector log_within,
                        vector disagreement, real nu) {
  vector[rows(log_within)] within = exp(log_within);
  vector[rows(log_within)] between = within + disagreement;
  vector[rows(log_within)] of_repeats = log(within + squares[1]), of_products = log(between + squares[2]);
  return 0.5 * (nu * (sum(log_within) + sum(log(between)) - sum(of_repeats) - sum(of_products))
                - dot_product(freedom[1], of_repeats) - dot_product(freedom[2], of_products));
}
