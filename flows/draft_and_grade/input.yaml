task: Announce to our customers that invoices can now be exported as CSV.
criteria:
  - At most 80 words
  - Says that the export is under File, then Export
  - No superlatives
