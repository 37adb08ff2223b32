connections:
  helpdesk: { base_url: "https://helpdesk.example.com/api", bearer_env: HELPDESK_TOKEN }
  tracker: { base_url: "https://tracker.example.com/api", bearer_env: TRACKER_TOKEN }
budgets:
  run: { tokens: 100000 }
