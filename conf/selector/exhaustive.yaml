name: exhaustive  # every subset, on the estimator's validation score
k_features: best  # a number, [low,high], best or one_se
scoring: null     # a metric's name; by default metrics.primary
cv: 5             # inner folds; 0 for the training score; a fraction for one hold-out
shuffle: true
max_loss: null    # choose the smallest size whose inner score is within this of the best
keep: []          # features that are forced in
