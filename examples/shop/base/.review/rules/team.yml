- id: use-the-clock
  severity: medium
  message: Refund windows are counted in UTC, and datetime.now() is the server's local time.
  language: python
  paths: [shop/]
  pattern: datetime.now()
  rewrite: datetime.now(UTC)
  examples:
    bad: age = datetime.now() - order.paid_at
    good: age = datetime.now(UTC) - order.paid_at
