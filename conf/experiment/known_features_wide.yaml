# @package _global_
# known_features with more columns than rows, which knockoff cannot take.
defaults: [known_features]

hydra:
  sweeper:
    params:
      dataset: known/wide
      selector: none,univariate,mrmr,compare/stepwise_bic,splicing,lasso,eliminate,stability,boruta
