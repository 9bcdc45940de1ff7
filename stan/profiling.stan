// The profiling model: all attributes jointly. docs/models.md explains it.
// Scores arrive as contrasts, which are free of level and sitting, in units of each attribute's
// residual standard deviation. Effects, and all that belongs to one series, are integrated out.
// The products' part and the panelists' part share no parameter.
functions {
  #include functions/products.stan
  #include functions/panelists.stan
}
data {
  int<lower=2> J; // panelists
  int<lower=1> A; // attributes
  int<lower=2> P; // products
  int<lower=1> R; // serving positions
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

  // A series is one panelist's scores on one attribute.
  int<lower=1> N;
  array[N] int<lower=1, upper=J> panelist;
  array[N] int<lower=1, upper=A> attribute;
  // Its slope on the product and order effects that the rest of the panel shows.
  vector[N] slope;
  vector<lower=0>[N] slope_variance;
  vector<lower=0>[N] density_if_missed;
  real<lower=0> p_reversed;
  // Its squared errors between repeats, and between products around that slope.
  array[2] vector<lower=0>[N] squares;
  array[2] vector<lower=0>[N] freedom;
  int<lower=1> K;
  vector<lower=0>[K] freedoms, series_with; // the distinct degrees of freedom, and how many have each
  vector<lower=0>[N] repeats; // of a product; 0 where disagreement cannot be told from noise

  // Rough posterior means and sds, which only reparameterise the model.
  vector[J] scale_guess, noise_guess;
  vector<lower=0>[J] scale_se, noise_se, disagreement_se;
  vector<lower=0>[J] scale_tails;
  vector[A] attribute_noise_guess;
  real disagreement_guess;
}
transformed data {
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

  // How panelists differ in scale use, log noise and log disagreement.
  vector<offset=log(0.23), multiplier=0.2>[3] log_sd;
  real<offset=0.3, multiplier=0.2> coupling; // how far a wider range goes with more noise
  vector<offset=noise_guess, multiplier=noise_se>[J] own_noise;
  vector[J] scale_z;
  vector<multiplier=disagreement_se>[J] own_disagreement;

  // How attributes differ.
  vector<offset=attribute_noise_guess, multiplier=0.4 / sqrt(J)>[A] attribute_noise;
  real<offset=disagreement_guess, multiplier=0.2> usual_disagreement;
  vector<multiplier=0.3>[A] attribute_disagreement;
  vector<offset=-3.5>[A] logit_missed;

  // How a panelist's series differ: in slope, and, the less the higher nu is, in their errors.
  real<offset=log(0.2), multiplier=0.3> log_spread;
  real<lower=1, upper=6> log_nu;
}
transformed parameters {
  // Where the scores say little of a person, the posterior has the prior's long tails. The cube
  // brings those within a few of the sampler's steps.
  vector[J] scale_use = scale_guess + scale_se .* scale_z .* (1 + scale_tails .* square(scale_z));
  // These average 0, since what all panelists share is the attribute's.
  vector[J] log_noise = own_noise - mean(own_noise);
  vector[J] extent = 0.5 + 0.5 * exp(log_noise); // Slopes vary more with a wider range.
  vector[J] log_disagreement = coupling * log_noise + own_disagreement - mean(own_disagreement);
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
  log_sd ~ normal(log([0.28, 0.2, 0.25]), 0.25);
  coupling ~ normal(0.3, 0.25);
  own_noise ~ student_t(4, 0, exp(log_sd[2]));
  scale_use ~ student_t(3, exp(coupling * log_noise), exp(log_sd[1]) * extent);
  target += sum(log1p(3 * scale_tails .* square(scale_z))); // The cube's Jacobian.
  own_disagreement ~ student_t(7, 0, exp(log_sd[3]));
  attribute_noise ~ normal(-0.2, 0.7);
  usual_disagreement ~ normal(log(0.45), 0.7);
  attribute_disagreement ~ normal(0, 0.4);
  logit_missed ~ normal(-3.5, 1.3);
  log_spread ~ normal(log(0.2), 0.5);
  log_nu ~ normal(log(15), 0.7);

  // The panel's pattern includes those who miss it, so the others' slopes are that much steeper.
  vector[A] p_missed = inv_logit(logit_missed);
  vector[J] spread = exp(log_spread) * extent;
  slope ~ slopes(slope_variance + square(spread)[panelist], scale_use[panelist] .* inv(1 - p_missed)[attribute],
                 p_reversed, p_missed[attribute], density_if_missed);

  // A series' variances are drawn around these, as if those came from nu degrees of freedom.
  vector[N] log_within = (log_nu + 2 * attribute_noise)[attribute] + (2 * log_noise)[panelist];
  vector[N] disagreement = exp(log_nu + 2 * (attribute_noise + usual_disagreement + attribute_disagreement))[attribute]
                           .* exp(2 * log_disagreement)[panelist];
  target += errors_log_density(squares, freedom, log_within, repeats .* disagreement, exp(log_nu));
  target += dot_product(series_with, lgamma((exp(log_nu) + freedoms) / 2) - lgamma(exp(log_nu) / 2));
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
