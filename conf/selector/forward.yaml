name: forward       # add the most significant feature, until none qualifies
criterion: p_value  # p_value, aic, aicc, bic or adjusted_r2
alpha: 0.05         # a feature enters when p < alpha
k_features: null    # at most this many
family: auto        # auto, gaussian, binomial, firth, multinomial, poisson, quasipoisson, negative_binomial or cox
test: auto          # auto (F or likelihood ratio), wald, or cluster for dataset.groups
max_cost: null      # the most that the features may cost together, by dataset.costs
keep: []            # features that are forced in
