name: none         # select on all rows, and estimate no performance
split_p_values: 0  # sample splits for p-values that allow for the selection; try 50
imputations: 0     # pool the coefficient table over this many imputations of the gaps; try 20
