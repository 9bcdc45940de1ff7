// The profiling model: all attributes jointly. docs/models.md explains it.
// Scores arrive as contrasts, in units of each attribute's residual standard deviation.
functions {
  #include functions/pooling.stan
  #include functions/series.stan
}
data {
  int<lower=2> J; // panelists
  int<lower=1> A; // attributes
  int<lower=2> P; // products
  int<lower=1> R; // serving positions
  int<lower=1> N; // series
  int<lower=1> C; // contrasts of all distinct ballots
  int<lower=1> Y; // contrasts of all series

  // Per series: panelist, attribute, first column of `design`, first element of `y`, and size.
  array[N, 5] int<lower=1> series;
  matrix[P + R, C] design; // each contrast's loading on the products, then the positions
  vector<lower=0>[C] d; // and on the disagreement variance
  vector[Y] y;
  vector<lower=0>[Y] padding; // variance added to each contrast

  int<lower=0, upper=1> replicated; // without repeats, disagreement is part of the noise
  vector<lower=0>[A] noise_floor; // the variance of rounding
  vector<lower=0, upper=1>[A] p_reversed;
  real<lower=0> own_disagreement; // what a series with a pattern of its own adds
  real<lower=0> reversed_spread; // of a backwards slope around -1
  int<lower=0, upper=1> fused; // 0 selects the plain Stan likelihood

  // Least-squares guesses, which only shape the space that the sampler explores.
  array[A] matrix[P, P - 1] product_directions;
  matrix[P - 1, A] product_guess;
  matrix<lower=0>[P - 1, A] product_se;
  array[A] matrix[R, R - 1] order_directions;
  matrix[R - 1, A] order_guess;
  matrix<lower=0>[R - 1, A] order_se;
  vector[J] scale_guess;
  real<lower=0> scale_se;
  vector[J] noise_guess;
  real<lower=0> noise_se;
  real<lower=0> disagreement_se;
  vector[A] log_product_sd_guess;
  vector[A] log_noise_guess;
  real log_disagreement_guess;
}
transformed data {
  vector[J] no_guess = zeros_vector(J);
  vector[J] one_in_ten = rep_vector(0.1, J);
}
parameters {
  matrix[P - 1, A] product_z;
  matrix[R - 1, A] order_z;
  vector<offset=log_product_sd_guess, multiplier=0.5>[A] log_product_sd;
  vector<offset=log(0.15), multiplier=0.6>[A] log_order_sd;

  vector<offset=log_noise_guess, multiplier=0.4 / sqrt(J)>[A] log_attribute_noise;
  real<offset=log_disagreement_guess, multiplier=0.2> log_disagreement;
  sum_to_zero_vector[A] attribute_disagreement_z;

  // Scale use, noise and disagreement, in that order.
  sum_to_zero_vector[J] scale_z;
  sum_to_zero_vector[J] noise_z;
  sum_to_zero_vector[J] disagreement_z;
  vector<offset=log(0.2), multiplier=0.3>[3] log_panelist_sd;
  vector<multiplier=1.2 / sqrt(J)>[3] centre;

  real<offset=log(0.15), multiplier=0.3> log_spread;
  real<offset=log(12), multiplier=0.3> log_nu;
  real<offset=-4, multiplier=0.7> logit_own;
}
transformed parameters {
  matrix[P, A] product_effect = pooled_columns_jacobian(product_z, product_guess, product_se,
                                                        product_directions, exp(log_product_sd));
  matrix[R, A] order_effect = pooled_columns_jacobian(order_z, order_guess, order_se,
                                                      order_directions, exp(log_order_sd));
  vector[J] scale_use = 1 + pooled_jacobian(scale_z, scale_guess, scale_se, exp(log_panelist_sd[1]));
  vector[J] log_panelist_noise = pooled_jacobian(noise_z, noise_guess, noise_se,
                                                 exp(log_panelist_sd[2]));
  vector[J] log_panelist_disagreement = pooled_jacobian(disagreement_z, no_guess, disagreement_se,
                                                        exp(log_panelist_sd[3]));
  vector[A] attribute_disagreement = replicated * exp(log_disagreement + 0.4 * attribute_disagreement_z);
}
model {
  vector[A] product_sd = exp(log_product_sd);
  vector[3] panelist_sd = exp(log_panelist_sd);

  // Effects that sum to zero have one dimension fewer than elements, hence P - 1 and R - 1.
  target += student_t_lupdf(to_vector(diag_post_multiply(product_effect, inv(product_sd))) | 4, 0, 1)
            - (P - 1) * sum(log_product_sd);
  target += student_t_lupdf(product_sd | 3, 0, 1) + sum(log_product_sd); // with its Jacobian
  target += -0.5 * columns_dot_self(order_effect) * exp(-2 * log_order_sd)
            - (R - 1) * sum(log_order_sd);
  log_order_sd ~ normal(log(0.15), 0.7);

  log_attribute_noise ~ normal(-0.2, 0.7);
  log_disagreement ~ normal(log(0.4), 0.7);
  attribute_disagreement_z ~ std_normal();

  // Someone very noisy may well be guessing, and then follows the products little.
  target += panelist_effects_lupdf(scale_use - 1 | centre[1], panelist_sd[1],
                                   inv_logit(-2.3 + 2.5 * log_panelist_noise), -0.75);
  target += panelist_effects_lupdf(log_panelist_noise | centre[2], panelist_sd[2], one_in_ten, 0.75);
  target += panelist_effects_lupdf(log_panelist_disagreement | centre[3], panelist_sd[3],
                                   one_in_ten, 0.75);
  log_panelist_sd ~ normal(log(0.2), 0.4);

  log_spread ~ normal(log(0.15), 0.6);
  log_nu ~ normal(log(12), 0.8);
  logit_own ~ normal(-4, 1);

  {
    matrix[P + R, A] effects = append_row(product_effect, order_effect);
    vector[A] attribute_noise = exp(log_attribute_noise);
    vector[J] panelist_noise = exp(log_panelist_noise);
    vector[J] panelist_disagreement = exp(log_panelist_disagreement);
    if (fused) {
      target += fused_log_likelihood(effects, scale_use, attribute_noise, panelist_noise,
                                     attribute_disagreement, panelist_disagreement, exp(log_spread),
                                     exp(log_nu), inv_logit(logit_own), series, design, d, y,
                                     padding, noise_floor, p_reversed, own_disagreement,
                                     reversed_spread);
    } else {
      target += plain_log_likelihood(effects, scale_use, attribute_noise, panelist_noise,
                                     attribute_disagreement, panelist_disagreement, exp(log_spread),
                                     exp(log_nu), inv_logit(logit_own), series, design, d, y,
                                     padding, noise_floor, p_reversed, own_disagreement,
                                     reversed_spread);
    }
  }
}
