- id: use-the-clock
  severity: medium
  message:
    en: Refund windows are counted in UTC, and datetime.now() is the server's local time.
    zh: 退款期限按 UTC 计算，而 datetime.now() 是服务器的本地时间。
  language: python
  paths: [shop/]
  pattern: datetime.now()
  rewrite: datetime.now(UTC)
  examples:
    bad: age = datetime.now() - order.paid_at
    good: age = datetime.now(UTC) - order.paid_at
