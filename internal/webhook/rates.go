package webhook

// Judged is the count that SLA attainment is a share of. A delivery may stand failed with no breach, as one
// does that a disabled endpoint has missed, and attainment must not read 100% beside that.
func Judged(met, breached, failed int64) int64 { return met + max(breached, failed) }
