title: Let reset links expire after half an hour
changed:
  accounts/reset.py: |2
     import secrets

     from accounts.mail import Mailer
     from accounts.store import Store

    +LINK_LIFETIME = 30 * 60
    +

     def send_reset_link(store: Store, mailer: Mailer, user_id: int) -> None:
         code = secrets.token_urlsafe(32)
    -    store.put(f"reset:{code}", str(user_id))
    +    store.put(f"reset:{code}", str(user_id), LINK_LIFETIME)
         mailer.send(user_id, "reset", code=code)


     def redeem(store: Store, code: str) -> int | None:
         user_id = store.take(f"reset:{code}")
         return None if user_id is None else int(user_id)
unchanged:
  accounts/store.py: |
    from redis import Redis


    class Store:
        def __init__(self, redis: Redis) -> None:
            self._redis = redis

        def put(self, key: str, value: str, ttl_ms: int | None = None) -> None:
            self._redis.set(key, value, px=ttl_ms)

        def take(self, key: str) -> bytes | None:
            return self._redis.getdel(key)
  accounts/mail.py: |
    from typing import Protocol


    class Mailer(Protocol):
        def send(self, user_id: int, template: str, **values: str) -> None: ...

# The model sees nothing below this line.
explanation: >-
  Store.put, in another file, takes milliseconds and is given seconds, so a link expires after 1.8
  seconds.
fault:
  file: accounts/reset.py
  lines:
    - 'LINK_LIFETIME = 30 * 60'
    - 'str(user_id), LINK_LIFETIME)'
