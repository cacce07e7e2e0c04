# Temporal's dynamic configuration.

# The default rounds a short timer up to a second, which spoils the jitter of retries.
history.timerProcessorMaxTimeShift:
  - value: 100ms

# A busy shard then reads its timers ten times a second. By default it would ration those
# reads, and take them for a sign that it is stuck, so that timers fire late.
history.timerProcessorMaxPollRPS:
  - value: 100
history.queueReaderStuckCriticalAttempts:
  - value: 0
