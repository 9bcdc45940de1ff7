/**
 * Partial pooling that samples well whether the data say much or little.
 *
 * An effect with prior scale `sd`, which the data alone would put at `guess` ± `se`, has a
 * posterior near Normal(w * guess, sqrt(w) * se), with w = sd² / (sd² + se²). Writing the effect
 * as that mean plus that width times z leaves z near a standard normal for every sd. This is
 * only a change of variables: a poor guess costs time, never accuracy.
 */
vector pooled_jacobian(vector z, vector guess, data real se, real sd, int dimensions) {
  real weight = square(sd) / (square(sd) + square(se));
  jacobian += 0.5 * dimensions * log(weight);
  return fma(sqrt(weight) * se, z, weight * guess);
}

/**
 * Another change of variables, which brings far values near. Where the scores leave it open
 * whether someone is typical or far out, the sampler then passes between the two in a few steps.
 */
vector stretched_jacobian(vector z, data real stretch) {
  vector[rows(z)] excess = stretch * (z .* z);
  jacobian += sum(log(fma(3, excess, 1)));
  return fma(z, excess, z);
}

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

// A `share` times a density. They are written out, so that they are computed on whole vectors.
vector student_7(real share, vector gap, real sd) {
  return (share * 924.4 * sd ^ 7) / square(square(fma(gap, gap, 7 * square(sd))));
}

vector gaussian(real share, vector gap, data real sd) {
  return exp(fma(-0.5 / square(sd), square(gap), log(share * 0.399 / sd)));
}

/**
 * The prior on panelists' scale use and log noise, where the usual panelist has 1 and 0.
 *
 * Most people scatter with heavy tails. A few separate the products little, or are noisy, or both,
 * as when guessing. A few others use a wide or a small range, for signal and noise alike.
 * `shares` are those of the usual, the poor and the off-range.
 * Where the products differ too little to tell these groups apart, `blur` runs them together.
 */
real traits_lpdf(vector scale_use, vector log_noise, real scale_sd, real noise_sd, real coupling,
                 vector shares, data real blur) {
  int J = rows(scale_use);
  vector[J] shrink = exp(-coupling * log_noise);
  vector[J] per_noise = exp(-log_noise);
  vector[J] usual = shrink .* student_7(shares[1], fma(scale_use, shrink, -1), scale_sd);
  vector[J] narrow = gaussian(0.4 * shares[2], scale_use - 0.2, hypot(0.25, blur));
  vector[J] noisy = student_7(0.4 * shares[2], scale_use - 1, scale_sd);
  vector[J] guessing = gaussian(0.2 * shares[2], scale_use, hypot(0.3, blur));
  vector[J] off_range = per_noise .* student_7(shares[3], fma(scale_use, per_noise, -1), scale_sd);
  return sum(log(student_7(1, log_noise, noise_sd) .* (usual + narrow)
                 + gaussian(1, log_noise - 0.8, 0.3) .* (noisy + guessing)
                 + gaussian(1, log_noise, 0.45) .* off_range));
}
