dataset:
  name: file
  path: cohort.csv
  target_path: null
  test_path: null
  test_target_path: null
  transpose: false
  separator: null
  decimal: null
  thousands: null
  units: null
  encoding: null
  header: null
  skip_lines: null
  sheet: null
  na_values: null
  keep_default_na: true
  lowercase: null
  target: died
  event: null
  exposure: null
  task: auto
  positive: null
  drop:
  - days
  index: null
  categorical: []
  groups: null
  weights: null
  time: null
  day_first: null
  missing: impute
preprocess:
  name: plain
  rare_levels: 0
  many_levels: null
  missing_flags: false
  skew: none
  clip: false
  dates: drop
  native: false
  target: none
  log: []
  splines: []
  spline_df: 3
  interactions: []
  reference: {}
  custom: []
estimator:
  name: regression
  regression: sklearn.linear_model.LinearRegression
  classification: sklearn.linear_model.LogisticRegression
  survival: featsweep.engines.cox.estimator.CoxRegression
  scale: true
  scale_target: false
  params: {}
  tune: null
  trials: null
  early_stopping: null
selector:
  name: mrmr
  k_features: 1
  keep: []
metrics:
  name: auto
  names: null
  primary: null
  threshold: null
  horizon: null
  options: {}
evaluation:
  name: kfold
  folds: 3
  repeats: 1
  stratify: true
  shuffle: true
  split_p_values: 0
seed: 0
n_jobs: 1
cache: false
limits:
  max_fits: 1000000
  max_cells: 500000000
  cache_mb: 1024
