# Writes the R and SAS files that test_other_formats.py reads: Rscript make.R
visits <- data.frame(
  arm = factor(c("drug", "placebo", NA, "drug")), code = factor(c(3, 1, 1, 3)),
  town = c("Málaga", NA, "York", "York"), n = c(1L, NA, 3L, 4L), ok = c(TRUE, FALSE, NA, TRUE),
  day = as.Date(c("2024-01-31", NA, "2024-03-01", "2024-04-01")),
  at = as.POSIXct(c("2024-07-01 09:30", "2024-01-01 23:00", NA, "2024-01-02 01:00"), tz = "Australia/Sydney"),
  y = c(1.5, 2.25, 3, 7), row.names = c("a", "b", "c", "d"))
saveRDS(visits, "visits.rds")
other <- structure(data.frame(x = c(1, 5, 2), y = c(2.5, 1, 4)), class = c("tbl_df", "tbl", "data.frame"))
save(visits, other, file = "both.rda")
saveRDS(matrix(1:4, 2), "matrix.rds")
haven::write_sas(transform(visits[c("arm", "n", "day", "y")], arm = as.character(arm)), "visits.sas7bdat")
