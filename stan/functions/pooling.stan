/**
 * Partial pooling that samples well whether the data say much or little.
 *
 * An effect with prior scale `sd`, which the data alone would put at `guess` ± `se`, has a
 * posterior near Normal(w * guess, sqrt(w) * se), with w = sd² / (sd² + se²). Writing the effect
 * as that mean plus that width times z leaves z near a standard normal for every sd. This is
 * only a change of variables: a poor guess costs time, never accuracy.
 */
vector pooled_jacobian(vector z, data vector guess, data real se, real sd) {
  real weight = square(sd) / (square(sd) + square(se));
  // z sums to zero, so it has one dimension fewer than elements.
  jacobian += 0.5 * (rows(z) - 1) * log(weight);
  return weight * guess + sqrt(weight) * se * z;
}

/**
 * The same with one column per attribute, along directions that each have their own `se`.
 * The directions sum to zero, and so does each column of the result.
 */
matrix pooled_columns_jacobian(matrix z, data matrix guess, data matrix se,
                               data array[] matrix directions, vector sd) {
  matrix[rows(z) + 1, cols(z)] effects = rep_matrix(0, rows(z) + 1, cols(z));
  if (rows(z) == 0) {
    return effects;
  }
  matrix[rows(z), cols(z)] root_weight = inv_sqrt(1 + diag_post_multiply(square(se), inv_square(sd)));
  matrix[rows(z), cols(z)] along = root_weight .* (root_weight .* guess + se .* z);
  jacobian += sum(log(root_weight));
  for (a in 1 : cols(z)) {
    effects[ : , a] = directions[a] * col(along, a);
  }
  return effects;
}

/**
 * Panelist effects, given as deviations from their mean: most scatter with heavy tails, and with
 * probability `p_poor` one lies near `poor`. A far-out panelist drags the mean away from everybody
 * else, so the prior has a `centre` of its own, in units of `sd`.
 */
real panelist_effects_lpdf(vector deviation, real centre, real sd, vector p_poor, data real poor) {
  vector[rows(deviation)] gap = deviation - centre * sd;
  // Student t(7) and Normal(poor, 0.3), written out so that they are computed on whole vectors.
  vector[rows(deviation)] usual = (0.385 / sd) * inv_square(square(1 + square(gap / sd) / 7));
  vector[rows(deviation)] unusual = (0.399 / 0.3) * exp(-0.5 * square((gap - poor) / 0.3));
  return sum(log((1 - p_poor) .* usual + p_poor .* unusual)) + log(sd);
}
