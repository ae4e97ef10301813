name: double     # the effect of one treatment, adjusted for whatever predicts it or the target
treatment: null  # a number, or a feature with two levels
base:            # change it with selector.base=lasso
  name: forward
  alpha: 0.1     # lenient, as a confounder that is missed costs more than noise that is kept
family: auto     # of the model that gives the effect; auto follows the base's
keep: []         # known confounders, which are forced in
