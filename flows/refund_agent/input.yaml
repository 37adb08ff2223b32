conversation:
  - { from: customer, text: The espresso machine arrived broken. I would like my money back. }
  - { from: agent, text: "I am sorry. What is the order's id, and which email address did you use?" }
  - { from: customer, text: "A-2041, buyer@example.com" }
