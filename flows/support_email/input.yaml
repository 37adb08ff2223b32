email:
  ticket: T-4182
  subject: Charged twice in March
  body: |
    My card shows two payments of 49.00 on 3 March. Could you look into it?
