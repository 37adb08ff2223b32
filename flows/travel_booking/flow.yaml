connections:
  agency: { base_url: "https://agency.example.com/api", bearer_env: AGENCY_TOKEN }
budgets:
  run: { tokens: 100000 }
