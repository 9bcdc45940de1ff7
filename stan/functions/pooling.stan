/**
 * Partial pooling that samples well whether the data say much or little.
 *
 * An effect with prior scale `sd`, which the data alone would put at `guess` ± `se`, has a
 * posterior near Normal(w * guess, sqrt(w) * se), with w = sd² / (sd² + se²). Writing the effect
 * as that mean plus that width times z leaves z near a standard normal for every sd. This is
 * only a change of variables: a poor guess costs time, never accuracy.
 */
vector pooled_jacobian(vector z, vector guess, data real se, real sd) {
  real weight = square(sd) / (square(sd) + square(se));
  // z sums to zero, so it has one dimension fewer than elements.
  jacobian += 0.5 * (rows(z) - 1) * log(weight);
  return weight * guess + sqrt(weight) * se * z;
}

/**
 * For each column of estimates with independent errors of variance `error2`, its log density when
 * the true effects are normal with variances `sd`² × `variance`, less the log of the errors' sds.
 */
vector effects_log_density(data matrix estimates, data matrix variance, vector sd, vector error2) {
  matrix[rows(variance), cols(variance)] total = 1 + diag_post_multiply(variance, square(sd) ./ error2);
  return -0.5 * ((ones_row_vector(rows(total)) * log(total))'
                 + columns_dot_product(square(estimates), inv(total))' ./ error2);
}

// Densities that are written out, so that they are computed on whole vectors.
vector student_7(vector gap, real sd) {
  return (0.385 / sd) * inv_square(square(1 + square(gap / sd) / 7));
}

vector gaussian(vector gap, real sd) {
  return (0.399 / sd) * exp(-0.5 * square(gap / sd));
}

/**
 * The prior on panelists' scale use and log noise, where the usual panelist has 1 and 0.
 *
 * Most people scatter with heavy tails. A few separate the products little, or are noisy, or both,
 * as when guessing. A few others use a wide or a small range, for signal and noise alike.
 * Where the products differ too little to tell these groups apart, `blur` runs them together.
 */
real traits_lpdf(vector scale_use, vector log_noise, real scale_sd, real noise_sd, real coupling,
                 data real blur) {
  vector[rows(scale_use)] shrink = exp(-coupling * log_noise);
  vector[rows(scale_use)] per_noise = exp(-log_noise);
  vector[rows(scale_use)] usual = shrink .* student_7(scale_use .* shrink - 1, scale_sd);
  vector[rows(scale_use)] narrow = gaussian(scale_use - 0.2, hypot(0.25, blur));
  return sum(log(student_7(log_noise, noise_sd) .* (0.78 * usual + 0.06 * narrow)
                 + gaussian(log_noise - 0.8, 0.3) .* (0.06 * student_7(scale_use - 1, scale_sd) + 0.03 * gaussian(scale_use, hypot(0.3, blur)))
                 + 0.07 * gaussian(log_noise, 0.45) .* per_noise .* student_7(scale_use .* per_noise - 1, scale_sd)));
}
