connections:
  sheet: { base_url: "https://sheets.example.com/api/invoices", bearer_env: SHEET_TOKEN }
  chat: { base_url: "https://chat.example.com/api", bearer_env: CHAT_TOKEN }
budgets:
  run: { tokens: 150000 }
