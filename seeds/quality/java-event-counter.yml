title: Count events without one lock for all of them
changed:
  src/main/java/com/acme/metrics/EventCounter.java: |2
     package com.acme.metrics;

    -import java.util.HashMap;
     import java.util.Map;
     import java.util.Objects;
    +import java.util.concurrent.ConcurrentHashMap;

     public final class EventCounter {
    -    private final Map<String, Long> counts = new HashMap<>();
    +    private final Map<String, Long> counts = new ConcurrentHashMap<>();

    -    public synchronized void add(String event) {
    +    public void add(String event) {
             Objects.requireNonNull(event, "event");
    -        counts.put(event, counts.getOrDefault(event, 0L) + 1);
    +        counts.merge(event, 1L, Long::sum);
         }

    -    public synchronized long count(String event) {
    +    public long count(String event) {
             Objects.requireNonNull(event, "event");
             return counts.getOrDefault(event, 0L);
         }
     }

# The model sees nothing below this line.
explanation: >-
  ConcurrentHashMap.merge is atomic, so no lock is needed, and null keys were refused before too.
