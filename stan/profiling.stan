// The profiling model: all attributes jointly. docs/models.md explains it.
// Scores arrive as contrasts, which are free of level and sitting, in units of each attribute's
// residual standard deviation. Effects, and all that belongs to one series, are integrated out.
functions {
  #include functions/pooling.stan
  #include functions/series.stan
}
data {
  int<lower=2> J; // panelists
  int<lower=1> A; // attributes
  int<lower=2> P; // products
  int<lower=1> R; // serving positions
  int<lower=1> N; // series whose scores vary
  int<lower=1> S; // shapes of the prior on product effects

  // The panel's means, along directions in which their errors are independent with variance 1,
  // for one shape after another.
  matrix[S * (P - 1), A] product_means;
  matrix[S * (P - 1), A] product_variance; // of the true effects, if their sd is product_sd
  matrix<lower=0>[S, A] product_sd;
  simplex[S] shape_prior;
  vector<lower=0>[A] error_freedom; // the degrees of freedom behind those errors
  matrix[R - 1, A] order_means;
  matrix[R - 1, A] order_variance;

  // The series, and the ways in which one can behave. functions/series.stan names the columns.
  array[N, 2] int<lower=1> owner;
  matrix[11, N] sums;
  matrix[7, 6] behaviours;
  int<lower=0, upper=1> replicated; // without repeats, disagreement is part of the noise
  vector<lower=0, upper=1>[A] p_reversed;
  vector<lower=0>[2] luck_sd; // what errors common to attributes add to slope and log noise
  real<lower=0> blur; // widens the prior on scale use
  int<lower=0, upper=1> fused; // 0 selects the plain Stan likelihood

  // Least-squares guesses, which only shape the space that the sampler explores.
  matrix[J, 2] panelist_guess;
  vector<lower=0>[3] panelist_se;
  vector<lower=0>[2] stretch;
  vector[A] log_noise_guess;
  real log_disagreement_guess;
}
transformed data {
  int D = replicated ? J : 1; // panelists with a disagreement of their own
  array[J] int whose = replicated ? linspaced_int_array(J, 1, J) : ones_int_array(J);
  vector[2] usual_odds = log([0.15, 0.07]' / 0.78);
  vector[3] trait_se = hypot(panelist_se, append_row(luck_sd, 0));
  matrix[S, S * (P - 1)] of_shape = rep_matrix(0, S, S * (P - 1)); // sums each shape's rows
  for (s in 1 : S) {
    of_shape[s, (s - 1) * (P - 1) + 1 : s * (P - 1)] = ones_row_vector(P - 1);
  }
}
parameters {
  vector<multiplier=inv_sqrt(1.5 + 0.5 * P)>[A] log_size; // a factor on product_sd
  real<offset=0.5 * mean(log(product_sd)), multiplier=0.25> log_usual_sd;
  vector<multiplier=inv_sqrt(2 * error_freedom)>[A] log_error;
  vector<offset=log(0.15), multiplier=0.6>[A] log_order_sd;

  vector<offset=log_noise_guess, multiplier=0.4 / sqrt(J)>[A] log_attribute_noise;
  vector<multiplier=0.7 / sqrt(J)>[A] log_gain; // of those who follow the panel's pattern
  real<offset=log_disagreement_guess, multiplier=0.2> log_disagreement;
  sum_to_zero_vector[A] attribute_disagreement_z;
  real<offset=log(15), multiplier=0.3> log_nu; // the higher, the more alike are series' ranges
  vector[A] nu_z;
  vector<offset=-3.7, multiplier=1>[A] logit_missed;
  vector<offset=-3.7, multiplier=1>[A] logit_quiet;
  real<offset=-4, multiplier=0.7> logit_own;
  real<offset=log(0.15), multiplier=0.3> log_spread;

  // Scale use, noise and disagreement, in that order.
  vector[J] scale_z, noise_z;
  sum_to_zero_vector[D] disagreement_z;
  array[2] sum_to_zero_vector[J] luck_z;
  vector<offset=log(0.2), multiplier=0.3>[3] log_panelist_sd;
  vector<offset=usual_odds, multiplier=inv_sqrt(3 + 0.02 * J)>[2] log_odds; // of poor, and of off-range
  real<offset=0.5, multiplier=0.2> coupling; // how far a wider range goes with more noise
}
transformed parameters {
  vector[J] scale_use; // against the panel's mean, which a far-out panelist drags along
  vector[J] log_noise;
  vector[3] panelist_sd = hypot(exp(log_panelist_sd), [blur, 0, 0]');
  matrix[J, 3] by_panelist;
  matrix[A, 11] by_attribute;
  {
    // Against the usual panelist's.
    vector[J] own_noise = pooled_jacobian(stretched_jacobian(noise_z, stretch[2]), panelist_guess[ : , 2],
                                          trait_se[2], panelist_sd[2], J);
    vector[J] expected = fma(coupling, own_noise, 1);
    vector[J] own_scale = expected + pooled_jacobian(stretched_jacobian(scale_z, stretch[1]), panelist_guess[ : , 1] - expected,
                                                     trait_se[1], panelist_sd[1], J);
    scale_use = own_scale + (1 - mean(own_scale));
    log_noise = own_noise - mean(own_noise);
    // The scores show those together with the luck of this study's servings.
    vector[J] scale_luck = pooled_jacobian(luck_z[1], panelist_guess[ : , 1] - scale_use, panelist_se[1], luck_sd[1], J - 1);
    vector[J] noise_luck = pooled_jacobian(luck_z[2], panelist_guess[ : , 2] - log_noise, panelist_se[2], luck_sd[2], J - 1);
    vector[J] shown = log_noise + noise_luck;
    vector[D] apart = pooled_jacobian(disagreement_z, zeros_vector(D), trait_se[3], panelist_sd[3], D - 1);
    by_panelist = append_col(scale_use + scale_luck, exp(append_col(shown, fma(coupling, shown, apart[whose]))));

    // Their priors. In the model block they would need these steps written out with every draw.
    // Adding `none` lets the compiler differentiate whole vectors, not each number by itself.
    vector[J] none = rep_vector(0 * coupling, J);
    vector[J] x = none + own_scale, y = none + own_noise;
    vector[D] z = none[1 : D] + apart;
    jacobian += traits_lpdf(x | y, panelist_sd[1], panelist_sd[2], coupling,
                            softmax(append_row(0, log_odds)), blur);
    jacobian += sum(log(student_7(1, z, panelist_sd[3]))) + log_panelist_sd[3]; // it sums to zero
    jacobian += -0.5 * (dot_self(scale_luck) / square(luck_sd[1]) + dot_self(noise_luck) / square(luck_sd[2]));

    vector[A] missed = inv_logit(logit_missed) .* (1 - p_reversed);
    vector[A] follows = 1 - p_reversed - missed;
    vector[A] quiet = follows .* inv_logit(logit_quiet);
    vector[A] rest = follows - quiet;
    real own = inv_logit(logit_own);
    by_attribute = [exp(log_gain)', exp(log_attribute_noise)',
                    replicated * exp(log_disagreement + 0.4 * attribute_disagreement_z + log_attribute_noise)',
                    exp(log_nu + 0.5 * nu_z)',
                    0.98 * (1 - own) * rest', 0.98 * own * rest', 0.02 * rest', quiet',
                    p_reversed', 0.6 * missed', 0.4 * missed']';
  }
}
model {
  // Products: each attribute's effects have one of several shapes, and a size of their own.
  matrix[S, A] by_shape = shapes_log_density(product_means, product_variance, product_sd, shape_prior,
                                             of_shape, log_size, log_error, log_usual_sd);
  for (a in 1 : A) {
    target += log_sum_exp(col(by_shape, a));
  }
  log_usual_sd ~ normal(0, 0.5);
  target += -dot_product(error_freedom, log_error + 0.5 * exp(-2 * log_error)) - (P - 1) * sum(log_error);
  if (R > 1) {
    target += sum(effects_log_density(order_means, order_variance, exp(log_order_sd), ones_vector(A)));
  }
  log_order_sd ~ normal(log(0.15), 0.7);

  // Panelists.
  log_odds ~ normal(usual_odds, 0.6);
  log_panelist_sd ~ normal(log(0.19), 0.27);
  coupling ~ normal(0.5, 0.25);

  // Series.
  log_attribute_noise ~ normal(-0.2, 0.7);
  log_gain ~ normal(0, 0.35);
  log_disagreement ~ normal(log(0.45), 0.7);
  attribute_disagreement_z ~ std_normal();
  log_nu ~ normal(log(15), 0.7);
  nu_z ~ std_normal();
  logit_missed ~ normal(-3.7, 1.3);
  logit_quiet ~ normal(-3.7, 1.3);
  logit_own ~ normal(-4, 1);
  log_spread ~ normal(log(0.15), 0.6);
  if (fused) {
    target += fused_log_likelihood(by_panelist, by_attribute, exp(log_spread), owner, sums, behaviours);
  } else {
    target += plain_log_likelihood(by_panelist, by_attribute, exp(log_spread), owner, sums, behaviours);
  }
}
generated quantities {
  array[A] int shape;
  {
    matrix[S, A] by_shape = shapes_log_density(product_means, product_variance, product_sd, shape_prior,
                                               of_shape, log_size, log_error, log_usual_sd);
    for (a in 1 : A) {
      shape[a] = categorical_logit_rng(col(by_shape, a));
    }
  }
}
