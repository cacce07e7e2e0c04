# Temporal's dynamic configuration.

# The default rounds a short timer up to a second, which spoils the jitter of retries.
history.timerProcessorMaxTimeShift:
  - value: 100ms
