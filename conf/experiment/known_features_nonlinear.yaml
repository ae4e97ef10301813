# @package _global_
# known_features with steps, curves and products, for a booster to predict.
defaults:
  - known_features
  - override /estimator: xgboost

hydra:
  sweeper:
    params:
      dataset: known/nonlinear
      selector: none,univariate,compare/stepwise_bic,lasso,importance,eliminate,boruta
