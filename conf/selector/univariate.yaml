name: univariate  # the features that relate most strongly to the target, each on its own
k_features: null  # a number, [low,high], best or one_se; by default 10, or half of the features
test: f           # f or mutual_info
fdr: null         # keep those with a Benjamini-Hochberg q-value up to this; k_features is then a cap
params: {}        # for mutual_info: n_neighbors
max_loss: null    # choose the smallest size whose inner score is within this of the best
scoring: null     # a metric's name; by default metrics.primary
cv: 5             # inner folds, where the size is chosen
keep: []          # features that are forced in
