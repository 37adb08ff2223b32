budgets:
  run: { model_calls: 16, tokens: 100000 }
  store: { tokens: 2000000, per: 1d }
