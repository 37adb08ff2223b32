text: |
  Example Office Supply
  Invoice 00482, 14 January 2027

  12 x Standing desk    at 449.90   5,398.80
  12 x Cable tray       at  19.99     239.88
  Sales tax                           451.09
  Total due (USD)                   6,089.77
