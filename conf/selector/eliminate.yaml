name: eliminate     # the fewest features that lose nothing: rfe in big steps, with the size chosen
k_features: one_se  # one_se, best, [low,high] or a number
max_loss: null      # choose the smallest size whose inner score is within this of the best
shrink: 0.25        # the share of the remaining features that a round drops
kind: auto          # total_gain for xgboost and LightGBM, model for linear ones, else permutation
scoring: null       # a metric's name; by default metrics.primary
cv: 5               # inner folds
keep: []            # features that are forced in
