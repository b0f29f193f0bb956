title: Show the mean and the slowest time for each route
changed:
  monitor/report.py: |2
     from monitor.window import Window


     def describe(window: Window) -> str:
         count = len(window.durations_ms)
    -    return f"{window.route}: n={count}"
    +    mean = sum(window.durations_ms) / count
    +    slowest = max(window.durations_ms)
    +    return f"{window.route}: n={count} mean={mean:.1f}ms max={slowest:.1f}ms"


     def report(windows: list[Window]) -> str:
         return "\n".join(describe(window) for window in windows)
unchanged:
  monitor/window.py: |
    from dataclasses import dataclass


    @dataclass(frozen=True)
    class Window:
        route: str
        durations_ms: tuple[float, ...]

        def __post_init__(self) -> None:
            if not self.durations_ms:
                raise ValueError(f"no requests were timed for {self.route}")

# The model sees nothing below this line.
explanation: >-
  The division and max() never meet an empty tuple: Window, in another file, is frozen and refuses
  one.
