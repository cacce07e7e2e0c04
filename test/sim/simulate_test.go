package sim

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/hookgov/hookgov/internal/store"
	"github.com/hookgov/hookgov/test/promises"
)

// This file is `make simulate`. crypto/rand has one seed for a whole process, so each core gets a process of its own.

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed")
	seeds     = flag.Uint64("seeds", 0, "how many to run, in place of the tests")
	days      = flag.Int("days", 0, "make each this long, with every operation")
	stride    = flag.Uint64("stride", 0, "run only each nth, for the process that has started this one")
	explain   = flag.Bool("explain", false, "shrink the seed and print its timeline, for the same")
)

func TestMain(m *testing.M) {
	flag.Parse()
	store.Compress(make([]byte, 1000)) // so that the compressor's channel belongs to no run's bubble
	debug.SetGCPercent(400)            // a run keeps little, and would otherwise spend much of its time collecting
	if *seeds == 0 || *stride != 0 || *explain {
		os.Exit(m.Run())
	}
	sum, err := runAll()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
	if len(sum.Failures) > 0 {
		os.Exit(1)
	}
}

// summary is what some seeds have come to.
type summary struct {
	Seeds, Deliveries, Violations int
	Days                          float64
	Reached                       map[string]int
	// Failures has the seeds with each kind of violation.
	Failures map[promises.Breach][]uint64
}

func newSummary() *summary {
	return &summary{Reached: map[string]int{}, Failures: map[promises.Breach][]uint64{}}
}

func summarize(seed uint64, o outcome) *summary {
	sum := newSummary()
	sum.Seeds = 1
	sum.Violations = len(o.violations)
	sum.Days = max(0, o.record.End.Sub(o.began).Hours()/24)
	sum.Reached = promises.Reach(o.record)
	for _, kind := range slices.AppendSeq(slices.Clone(incidentKinds), maps.Keys(letterKinds)) {
		sum.Reached["notice: "+kind] = 0
	}
	for _, m := range o.record.Messages {
		sum.Reached["notice: "+m.Kind]++
	}
	for _, f := range o.record.Faults {
		sum.Reached["fault: "+f.What]++
	}
	for _, v := range o.violations {
		sum.Failures[v.Breach] = []uint64{seed}
	}
	seen := map[string]bool{}
	for _, d := range o.record.Deliveries {
		seen[d.ID] = true
	}
	sum.Deliveries = len(seen)
	return sum
}

func (s *summary) add(more *summary) {
	s.Seeds += more.Seeds
	s.Deliveries += more.Deliveries
	s.Violations += more.Violations
	s.Days += more.Days
	for corner, count := range more.Reached {
		s.Reached[corner] += count
	}
	for breach, failing := range more.Failures {
		s.Failures[breach] = slices.Sorted(slices.Values(append(s.Failures[breach], failing...)))
	}
}

func scenarioOf(seed uint64) scenario { return newScenario(seed, time.Duration(*days)*day) }

// TestChild is one of those processes. It writes to its file 3, apart from all that the testing package prints.
func TestChild(t *testing.T) {
	if *seeds == 0 {
		return
	}
	out := os.NewFile(3, "results")
	if *explain {
		_, err := io.WriteString(out, explanation(t, scenarioOf(*firstSeed)))
		require.NoError(t, err)
		return
	}
	sum := newSummary()
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed += *stride {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { sum.add(summarize(seed, simulate(t, scenarioOf(seed)))) })
	}
	require.NoError(t, json.NewEncoder(out).Encode(sum))
}

// explanation is the timeline of a scenario's first violation, once that is shrunk.
func explanation(t *testing.T, s scenario) string {
	failure := simulate(t, s)
	require.NotEmpty(t, failure.violations, "the failure did not repeat, so something other than the seed decides")
	breach := slices.MinFunc(failure.violations, func(a, b promises.Violation) int { return a.At.Compare(b.At) }).Breach
	small, failure := shrink(t, s, failure, breach)
	return fmt.Sprintf("Seed %d, shrunk from %d steps to %d:\n\n%s\n", s.seed, len(s.steps), len(small.steps), failure.timeline(breach))
}

func child(seed, count uint64, mode string) ([]byte, error) {
	results, out, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	args := []string{"-test.run=^TestChild$", fmt.Sprint("-seed=", seed), fmt.Sprint("-seeds=", count), fmt.Sprint("-days=", *days), mode}
	command := exec.CommandContext(context.Background(), os.Args[0], args...)
	command.Env = append(os.Environ(), "GOMAXPROCS=1")
	command.ExtraFiles = []*os.File{out}
	var printed strings.Builder
	command.Stdout, command.Stderr = &printed, &printed
	err = command.Start()
	_ = out.Close() // the child has its own
	if err != nil {
		return nil, err
	}
	written, readErr := io.ReadAll(results)
	if err := command.Wait(); err != nil {
		return nil, fmt.Errorf("the simulator failed: %w\n%s", err, &printed)
	}
	return written, readErr
}

func runAll() (*summary, error) {
	began := time.Now()
	width := min(uint64(runtime.GOMAXPROCS(0)), *seeds)
	parts := make([]summary, width)
	var running errgroup.Group
	for n := range width {
		running.Go(func() error {
			written, err := child(*firstSeed+n, *seeds-n, fmt.Sprint("-stride=", width))
			if err != nil {
				return err
			}
			return json.Unmarshal(written, &parts[n])
		})
	}
	if err := running.Wait(); err != nil {
		return nil, err
	}
	sum := newSummary()
	for n := range parts {
		sum.add(&parts[n])
	}
	return sum, sum.print(time.Since(began), width)
}

func (s *summary) print(took time.Duration, cores uint64) error {
	for _, corner := range slices.Sorted(maps.Keys(s.Reached)) {
		fmt.Printf("%10s  %s\n", strings.Replace(" "+strconv.Itoa(s.Reached[corner]), " 0", "never", 1), corner)
	}
	fmt.Println()
	var failing []uint64
	for _, breach := range slices.Sorted(maps.Keys(s.Failures)) {
		seeds := s.Failures[breach]
		failing = append(failing, seeds...)
		fmt.Printf("%s: %d seeds, the first being %v\n", breach, len(seeds), seeds[:min(len(seeds), 10)])
	}
	if len(failing) > 0 {
		timeline, err := child(slices.Min(failing), 1, "-explain")
		if err != nil {
			return err
		}
		fmt.Printf("\n%s", timeline)
	}
	fmt.Printf("%d seeds, %.0f simulated days, %d deliveries, %d violations (%s, or %.0f days a minute on each core)\n",
		s.Seeds, s.Days, s.Deliveries, s.Violations, took.Round(time.Second), s.Days/took.Minutes()/float64(cores))
	return nil
}
