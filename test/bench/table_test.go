//go:build integration && linux

package bench

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

const allParts = "direct,failing,distance,disk,transform,always,backlog,backlog-always,growth,payloads,payloads-always,costly,recovery"

var (
	runs        = flag.Int("runs", 3, "how many runs each median is of")
	setups      = flag.String("setups", "embedded,postgres", "which columns to measure")
	parts       = flag.String("parts", allParts, "which parts to measure")
	payloadFile = flag.String("payload", "", "a JSON file that stands for the payload of 8 KB")
	profilePort = flag.String("profile-port", "0", "where hookgov serves /debug/pprof meanwhile")
	soakTime    = flag.Duration("soak", 15*time.Minute, "how long a soak lasts")
)

// row is a line of the table.
type row struct {
	what, format, target string
	number               int
}

// figures is what one run measured.
type figures map[row]float64

var table []row

func line(what, format, target string) row {
	table = append(table, row{what, format, target, len(table)})
	return table[len(table)-1]
}

var (
	relayRate            = line("the relay, delivered/s", "%.0f", "")
	directRate           = line("delivered/s, single calls, to one endpoint", "%.0f", "")
	directOfRelay        = line("… times the relay's", "%.2f", "≥ 0.36; 0.25 on PostgreSQL")
	spreadRate           = line("delivered/s, single calls, over 1,000 endpoints of 100 tenants", "%.0f", "")
	spreadOfRelay        = line("… times the relay's", "%.2f", "≥ 0.36; 0.25 on PostgreSQL")
	transformedRatio     = line("delivered/s with a simple transform, times that without", "%.2f", "≥ 0.8")
	drainRate            = line("delivered/s, draining a backlog", "%.0f", "")
	drainOfRelay         = line("… times the relay's", "%.2f", "≥ 0.5")
	relayP50             = line("the relay, call to receiver at 20/s, p50, ms", "%.1f", "")
	relayP99             = line("… p99, ms", "%.1f", "")
	directP50            = line("`Send` to receiver at 20/s, p50, ms", "%.1f", "")
	directP99            = line("… p99, ms", "%.1f", "")
	directP99OfRelay     = line("… times the relay's", "%.1f", "≤ 4")
	fanOutTime           = line("one critical event to 2,000 endpoints, s", "%.1f", "< 5")
	flakyRate            = line("delivered/s, with 10% of first attempts failing", "%.0f", "")
	flakyOfHealthy       = line("… times the healthy rate", "%.2f", "≥ 0.7")
	retryLateness        = line("… a retry is late by, p99, s", "%.2f", "≤ 1")
	flakyAlwaysRate      = line("… with `always`, delivered/s", "%.0f", "")
	alwaysRetryLateness  = line("… with `always`, a retry is late by, p99, s", "%.2f", "≤ 1")
	roundTripTime        = line("1 ms away: a round trip takes, ms", "%.2f", "")
	distantRate          = line("… delivered/s, to one endpoint", "%.0f", "")
	distantOfLocal       = line("… times the local rate", "%.2f", "≥ 0.8")
	distantTrips         = line("… round trips a delivery", "%.2f", "")
	distantSpreadRate    = line("… delivered/s, over 1,000 endpoints", "%.0f", "")
	distantSpreadOfLocal = line("… times the local rate", "%.2f", "≥ 0.8")
	distantSpreadTrips   = line("… round trips a delivery", "%.2f", "")
	distantP50           = line("… `Send` to receiver at 20/s, p50, ms", "%.1f", "")
	distantP50Trips      = line("… round trips more than the local p50", "%.1f", "≤ 3")
	orderedRate          = line("… delivered/s, all with one ordering key", "%.0f", "")
	orderedTrips         = line("… round trips a delivery", "%.2f", "≤ 4")
	directBytes          = line("bytes on disk for a healthy delivery of 1 KiB", "%.0f", "< 2,000")
	largeBytes           = line("… of 8 KB", "%.0f", "")
	pruneRate            = line("pruned/s, under full intake", "%.0f", "")
	rateWhilePruning     = line("… delivered/s meanwhile", "%.0f", "")
	pruneOfIntake        = line("… pruned for each that is delivered", "%.1f", "> 1")
	batchRate            = line("accepted/s, with `SendBatch`", "%.0f", "")
	criticalP99          = line("critical, behind 100,000 low and 20 hanging receivers, p99, ms", "%.0f", "< 100")
	criticalAlwaysP99    = line("… with `always`", "%.0f", "< 250")
	criticalBreaches     = line("… breaches, in both", "%.0f", "0")
	heldCPU              = line("100,000 held, % of a core above idle", "%.1f", "< 5")
	drainStart           = line("… from release to the tenth delivery, s", "%.2f", "< 2")
	ceilingRate          = line("the ceiling, workflows/s", "%.0f", "")
	textbookRate         = line("the textbook, workflows/s", "%.0f", "")
	deliveryRate         = line("`always`: delivered/s", "%.0f", "")
	ofCeiling            = line("… times the ceiling", "%.2f", "≥ 0.8; 0.7 on PostgreSQL")
	ofTextbook           = line("… times the textbook", "%.1f", "≥ 4")
	ceilingP50           = line("the ceiling's start to finish at 20/s, p50, ms", "%.1f", "")
	latencyP50           = line("`always`: `Send` to receiver at 20/s, p50, ms", "%.1f", "")
	latencyOfCeiling     = line("… times the ceiling's", "%.2f", "≤ 1.5")
	latencyP99           = line("… p99, ms", "%.1f", "< 25")
	spreadDrainRate      = line("delivered/s, draining 10,000 over 1,000 endpoints", "%.0f", "")
	acceptByBacklog      = line("10 times the backlog: accept rate, after/before", "%.2f", "≥ 0.8")
	deliveryByBacklog    = line("10 times the backlog: delivery rate", "%.2f", "≥ 0.8")
	acceptByLog          = line("10 times the log: accept rate", "%.2f", "≥ 0.8")
	deliveryByLog        = line("10 times the log: delivery rate", "%.2f", "≥ 0.8")
	acceptByEndpoints    = line("10 times the endpoints: accept rate", "%.2f", "≥ 0.8")
	deliveryByEndpoints  = line("10 times the endpoints: delivery rate", "%.2f", "≥ 0.8")
	healthPageTime       = line("the health page after all three, while delivering, s", "%.2f", "< 1")
	peakMemory           = line("hookgov's peak memory, MB", "%.0f", "< 600, embedded")
	sharedMemory         = line("… with 20 events of 1 MiB to 30 hanging receivers", "%.0f", "< 600")
	distinctMemory       = line("… with 600 such events, 20 to each", "%.0f", "< 600")
	intakeMemory         = line("… with 200 `Send`s of 1 MiB at once, three times", "%.0f", "< 600")
	crowdedCritical      = line("critical meanwhile, the worst of the three, ms", "%.0f", "no breach")
	filterTime           = line("8 filters that nest 24 maps, each saved and used at once: the slowest answer, s", "%.2f", "< 2")
	deepPayloadTime      = line("… 8 payloads 40 deep, under a recursive `oneOf`", "%.2f", "< 2")
	invalidPayloadsTime  = line("… 24 invalid payloads of 1 MB", "%.2f", "< 2")
	wideBatchTime        = line("… a batch of 500 events to 1,000 endpoints, and one of 10", "%.2f", "< 2")
	unfinishedBodyTime   = line("… 1,000 unfinished bodies at the portal", "%.2f", "< 2")
	scrapesTime          = line("… 4 scrapes with 100,000 endpoints", "%.2f", "< 2")
	costlyMemory         = line("… peak memory, the worst of the six, MB", "%.0f", "< 600")
	costlyCritical       = line("… another tenant's critical `Send` meanwhile, the worst, ms", "%.0f", "< 1,000")
	recoveryTime         = line("a storm of 1,000 recovers on a busy machine: all delivered, s", "%.1f", "")
	recoveryCost         = line("… times as long as the same events took before it", "%.1f", "")
	recoveryStall        = line("… the longest gap between deliveries, s", "%.1f", "< 2")
	recoveryLag          = line("… the last incident resolves, s past `resolve_after`", "%.1f", "< 5")
	startTime            = line("the slowest start to ready, s", "%.1f", "< 3, embedded")
	storeBytes           = line("`always`: bytes a delivery, in the store", "%.0f", "")
	temporalBytes        = line("… in Temporal", "%.0f", "")
)

// BenchmarkTable prints every figure as the median of its runs, and then their range.
func BenchmarkTable(b *testing.B) {
	measures := map[string]func(*testing.B, bool, figures){
		"direct": measureDirect, "always": measureRates, "backlog": measureBacklog, "backlog-always": measureBacklogOfAlways,
		"growth": measureGrowth, "recovery": measureRecovery, "costly": measureCostly, "transform": measureTransform,
		"failing": measureFailing, "distance": measureDistance, "disk": measureDisk,
		"payloads":        func(b *testing.B, onPostgres bool, got figures) { measurePayloads(b, onPostgres, got, onFailure) },
		"payloads-always": func(b *testing.B, onPostgres bool, got figures) { measurePayloads(b, onPostgres, got, "") },
	}
	columns := strings.Split(*setups, ",")
	measured := map[string][]figures{}
	for run := range *runs {
		for _, setup := range columns {
			got := figures{}
			for part := range strings.SplitSeq(*parts, ",") {
				b.Run(fmt.Sprintf("%s/%s/%d", setup, part, run+1), func(b *testing.B) { measures[part](b, setup == "postgres", got) })
			}
			measured[setup] = append(measured[setup], got)
		}
	}
	fmt.Printf("\n| What | %s | Target |\n|---|%s---|\n", strings.Join(columns, " | "), strings.Repeat("---|", len(columns)))
	for _, row := range table {
		if _, wanted := measured[columns[len(columns)-1]][0][row]; !wanted {
			continue
		}
		fmt.Printf("| %s |", row.what)
		for _, setup := range columns {
			fmt.Printf(" %s |", median(row, measured[setup]))
		}
		fmt.Printf(" %s |\n", row.target)
	}
}

func median(of row, runs []figures) string {
	var values []float64
	for _, run := range runs {
		if value, measured := run[of]; measured {
			values = append(values, value)
		}
	}
	if slices.Sort(values); len(values) == 0 {
		return "not measured"
	}
	return fmt.Sprintf(of.format+" ("+of.format+" to "+of.format+")", values[len(values)/2], values[0], values[len(values)-1])
}
