// Two-way answers with group effects, on the logit scale. The design matrices say what the
// coefficients are: product worths, a first-served effect, batches, panelists, prepared pairs.
// Each matrix comes in compressed sparse rows: its weights, their columns, and where rows start.
data {
  int<lower=1> N; // cells of answers that share all their coefficients
  vector<lower=0>[N] answers;
  vector<lower=0>[N] successes;

  int<lower=1> K; // coefficients, which belong to no group
  vector[K] prior_mean;
  vector<lower=0>[K] prior_sd;
  int<lower=1> D; // distinct rows of their design, which many cells share
  array[N] int<lower=1, upper=D> fixed_row;
  array[D + 1] int fixed_starts;
  array[fixed_starts[D + 1] - 1] int fixed_columns;
  vector[size(fixed_columns)] fixed_weights;

  int<lower=0> G; // groups of effects
  int<lower=0> Q; // effects in all groups
  array[Q] int<lower=1, upper=G> group;
  vector<lower=0>[G] flattening; // how far a group's variance attenuates the marginal coefficients
  array[N + 1] int grouped_starts;
  array[grouped_starts[N + 1] - 1] int grouped_columns;
  vector[size(grouped_columns)] grouped_weights;

  // A normal approximation to each effect's likelihood, given the coefficients. It only
  // reparameterises the model: a poor one costs time, never accuracy.
  vector<lower=0>[Q] information;
  vector[Q] score_at_zero; // less the weighted logits of the distinct rows
  array[Q + 1] int weighted_starts;
  array[weighted_starts[Q + 1] - 1] int weighted_columns;
  vector[size(weighted_columns)] weighted_weights;
  // Rough posterior means and sds. On unlike scales, a short warm-up would misjudge the metric.
  vector[K] marginal_guess;
  vector<lower=0>[K] marginal_se;
  vector<lower=0>[G] sd_se;
  real sd_guess;
}
parameters {
  // The coefficients, averaged over the effects.
  vector<offset=marginal_guess, multiplier=marginal_se>[K] marginal;
  // A group's sd is |sinh| of this. Its logarithm would make a funnel of a group that hardly varies.
  vector<offset=sd_guess, multiplier=sd_se>[G] asinh_sd;
  vector[Q] z;
}
transformed parameters {
  real inflation = dot_product(flattening, square(sinh(asinh_sd)));
  vector[K] coefficient = sqrt(1 + inflation) * marginal;
  vector[Q] effect;
  {
    vector[D] fixed = csr_matrix_times_vector(D, K, fixed_weights, fixed_columns, fixed_starts, coefficient);
    vector[N] logits = fixed[fixed_row];
    if (Q > 0) {
      vector[Q] signed_sd = sinh(asinh_sd)[group];
      vector[Q] conditional_sd = inv_sqrt(1 + square(signed_sd) .* information);
      vector[Q] score = score_at_zero - csr_matrix_times_vector(Q, D, weighted_weights, weighted_columns, weighted_starts, fixed);
      vector[Q] standardised = conditional_sd .* (z + conditional_sd .* signed_sd .* score);
      effect = signed_sd .* standardised;
      // Each effect is normal with its group's sd.
      jacobian += sum(log(conditional_sd)) - 0.5 * dot_self(standardised);
      logits += csr_matrix_times_vector(N, Q, grouped_weights, grouped_columns, grouped_starts, effect);
    }
    // The binomial likelihood, which in the model block would need the logits again.
    // The halves only add a constant, and keep the compiler from the slower log1p_exp.
    jacobian += dot_product(successes, logits) - dot_product(answers, log(fma(0.5, exp(logits), 0.5)));
  }
}
model {
  marginal ~ normal(prior_mean, prior_sd);
  target += -sum(log(cosh(asinh_sd))); // a half-Cauchy(0, 1) on each sd
  target += -inflation / 4; // or the coefficients would inherit those tails, and have no mean
}
generated quantities {
  vector[G] group_sd = abs(sinh(asinh_sd));
}
