/**
 * The log density of each estimate, less the log of its error's sd. A column's errors have the
 * variance `error2`, and the true effects are normal with variances `sd`² × `variance`.
 */
matrix effects_log_density(data matrix estimates, data matrix variance, vector sd, vector error2) {
  matrix[rows(variance), cols(variance)] total = 1 + diag_post_multiply(variance, square(sd) ./ error2);
  return -0.5 * (log(total) + diag_post_multiply(square(estimates) ./ total, inv(error2)));
}

/**
 * For each shape and attribute, the log density of the products' means and of their effects' sd.
 * Most attributes' log sds follow a t(7) around the usual one. The other sds are half-t(3, 2.5).
 */
matrix shapes_log_density(data matrix means, data matrix variance, data matrix likely_sd, data vector prior,
                          data matrix of_shape, vector log_size, vector log_error, real log_usual_sd) {
  vector[cols(means)] size = exp(log_size);
  matrix[rows(prior), cols(means)] sd = diag_post_multiply(likely_sd, size);
  matrix[rows(prior), cols(means)] usual = inv_square(square(1 + square(log(sd) - log_usual_sd) / (7 * 0.48 ^ 2)));
  matrix[rows(prior), cols(means)] other = sd .* inv_square(1 + square(sd) / (3 * 2.5 ^ 2));
  return log(diag_pre_multiply(prior, 0.6 * 0.802 * usual + 0.4 * 0.294 * other))
         + of_shape * effects_log_density(means, variance, size, exp(2 * log_error));
}
