// Two-way answers with group effects, on the logit scale. The design matrix says what the
// coefficients are: product worths, a first-served effect, batches, panelists, prepared pairs.
data {
  int<lower=1> N; // cells of answers that share all their coefficients
  array[N] int<lower=0> answers;
  array[N] int<lower=0> successes;

  int<lower=1> K; // coefficients with a fixed prior
  vector[K] prior_mean;
  vector<lower=0>[K] prior_sd;
  int<lower=0> G; // groups of effects
  int<lower=0> Q; // effects in all groups
  array[Q] int<lower=1, upper=G> group;

  // The N × (K + Q) design, in compressed sparse rows.
  int<lower=1> W;
  vector[W] weights;
  array[W] int<lower=1, upper=K + Q> columns;
  array[N + 1] int<lower=1> row_starts;
}
parameters {
  vector[K] coefficient;
  vector<lower=0>[G] group_sd;
  vector[Q] z;
}
transformed parameters {
  vector[Q] effect = group_sd[group] .* z;
}
model {
  coefficient ~ normal(prior_mean, prior_sd);
  group_sd ~ cauchy(0, 1);
  z ~ std_normal();
  successes ~ binomial_logit(answers,
                             csr_matrix_times_vector(N, K + Q, weights, columns, row_starts,
                                                     append_row(coefficient, effect)));
}
