// Plackett-Luce: a ranking is a run of choices, each from the products that are left.
// The likelihood needs only each product's wins, and the sets from which choices were made.
data {
  int<lower=2> W; // worths: one per product and criterion
  int<lower=1> K; // their free directions, since each criterion's sum to zero
  matrix[W, K] basis;
  real<lower=0> prior_sd;
  vector<lower=0>[W] wins;

  // The N × W sets, in compressed sparse rows. A product that is tied counts in part.
  int<lower=1> N;
  vector<lower=0>[N] choices;
  int<lower=1> M;
  vector[M] weights;
  array[M] int<lower=1, upper=W> columns;
  array[N + 1] int<lower=1> row_starts;
}
parameters {
  vector[K] coefficient;
}
transformed parameters {
  vector[W] worth = basis * coefficient;
}
model {
  coefficient ~ normal(0, prior_sd);
  target += dot_product(wins, worth)
            - dot_product(choices, log(csr_matrix_times_vector(N, W, weights, columns, row_starts, exp(worth))));
}
