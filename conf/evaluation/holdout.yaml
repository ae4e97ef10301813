name: holdout      # one split
test_size: 0.2     # the share of rows that is held out
stratify: true     # false gives the rows of train_test_split(random_state=seed)
shuffle: true      # false holds out the last rows
split_p_values: 0  # sample splits for p-values that allow for the selection; try 50
worth: false       # select again without each chosen feature: what is lost, and what stands in
by: null           # a column, such as a centre or a date: the figures for each of its levels
internal: false    # with a test set, also run these splits on the training rows
imputations: 0     # pool the coefficient table over this many imputations of the gaps; try 20
