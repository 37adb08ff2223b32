connections:
  shop: { base_url: "https://shop.example.com/api", bearer_env: SHOP_TOKEN }
  mail: { base_url: "https://mail.example.com/api", bearer_env: MAIL_TOKEN }
budgets:
  run: { tokens: 100000 }
