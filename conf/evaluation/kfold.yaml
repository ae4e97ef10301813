name: kfold        # every row is held out once; all the choosing is redone on each training part
folds: 5
repeats: 1         # with other shuffles, for a steadier figure
stratify: true     # balance the classes across folds
shuffle: true      # false gives the folds of scikit-learn's cv=5
split_p_values: 0  # sample splits for p-values that allow for the selection; try 50
worth: false       # select again without each chosen feature: what is lost, and what stands in
by: null           # a column, such as a centre or a date: the figures for each of its levels
internal: false    # with a test set, also run these splits on the training rows
imputations: 0     # pool the coefficient table over this many imputations of the gaps; try 20
