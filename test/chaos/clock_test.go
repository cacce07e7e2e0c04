//go:build integration

package chaos

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/test/rig"
)

// secondsFrom1885 is what time.Now adds to the kernel's seconds, to count from the epoch of a time.Time.
const secondsFrom1885 = 2682288000

// skewedBinary is a copy of hookgov whose time.Now is off. No namespace moves the wall clock, and no preloaded library reaches a Go program.
func skewedBinary(t *testing.T, by time.Duration) string {
	program, err := os.ReadFile(rig.Binary(t))
	require.NoError(t, err)
	file, err := elf.NewFile(bytes.NewReader(program))
	require.NoError(t, err, "the chaos run needs Linux")
	symbols, err := file.Symbols()
	require.NoError(t, err, "the chaos run needs a binary with its symbols")
	now := symbols[slices.IndexFunc(symbols, func(s elf.Symbol) bool { return s.Name == "time.Now" })]
	section := file.Sections[now.Section]
	code := program[section.Offset+now.Value-section.Addr:][:now.Size]
	at := bytes.Index(code, binary.LittleEndian.AppendUint32(nil, secondsFrom1885))
	require.Positive(t, at, "the chaos run can skew a clock only on amd64")
	binary.LittleEndian.PutUint32(code[at:], uint32(secondsFrom1885+int64(by.Seconds())))
	path := filepath.Join(t.TempDir(), "hookgov")
	require.NoError(t, os.WriteFile(path, program, 0o700))
	return path
}

var loggedAt = regexp.MustCompile(`time=(\S+) `)

// skew stops some processes in good order, and starts them again with a wrong clock.
func (f *fleet) skew(by time.Duration, victims ...*rig.Service) (correct func()) {
	restartAs := func(program string) {
		f.stopToReplace(program, victims...)
		f.launch(victims...)
	}
	restartAs(skewedBinary(f.t, by))
	victims[0].AwaitOutput(f.t, "time=")
	at, err := time.Parse(time.RFC3339, loggedAt.FindStringSubmatch(victims[0].Output())[1])
	require.NoError(f.t, err)
	require.WithinDuration(f.t, time.Now().Add(by), at, by.Abs()/2, "the clock was not skewed")
	return func() { restartAs(rig.Binary(f.t)) }
}
